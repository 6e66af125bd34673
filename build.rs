//! Tells Cargo about the embedded folders, and lets a binary find the prebuilt DuckDB by itself.

use std::env;

fn main() {
    for folder in ["queries", "reports/templates", "sample-data"] {
        println!("cargo:rerun-if-changed={folder}");
    }
    println!("cargo:rerun-if-env-changed=DUCKDB_LIB_DIR");
    if env::var_os("CARGO_FEATURE_BUNDLED").is_some() {
        return;
    }
    let Ok(library_folder) = env::var("DUCKDB_LIB_DIR") else {
        return;
    };
    let beside_binary = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => "@loader_path",
        _ => "$ORIGIN",
    };
    // `make install` and `make dist` put the library in the first place. The second would hide it if they had not.
    println!("cargo:rustc-link-arg=-Wl,-rpath,{beside_binary}/../lib/retrolog");
    println!("cargo:rerun-if-env-changed=RETROLOG_PORTABLE");
    if env::var_os("RETROLOG_PORTABLE").is_none() {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{library_folder}");
    }
}
