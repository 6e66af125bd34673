#!/usr/bin/env node
// @ts-check
// Runs the binary from the package for this platform, which npm installs as an optional dependency.
const { spawn } = require("node:child_process");

const platformPackage = `retrolog-${process.platform}-${process.arch}`;

/** @returns {string} */
function findBinary() {
  try {
    return require.resolve(`${platformPackage}/bin/retrolog`);
  } catch {
    console.error(
      `error: the package ${platformPackage} is not installed. retrolog runs on Linux with glibc and on macOS, ` +
        "on x64 and arm64; there, install it again without --omit=optional",
    );
    process.exit(2);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
// The terminal sends Ctrl-C to both processes, and the SQL shell survives it.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
child.on("error", (error) => {
  console.error(`error: cannot start retrolog: ${error.message}`);
  process.exit(2);
});
child.on("exit", (status, signal) => {
  if (signal === null) process.exit(status);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
