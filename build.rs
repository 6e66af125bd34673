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
    // `make install` copies the library to the first place; a build in the checkout uses the second.
    println!("cargo:rustc-link-arg=-Wl,-rpath,{beside_binary}/../lib/retrolog");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{library_folder}");
}
