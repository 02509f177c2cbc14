//! Links the `libnirsim` target as a shared library.
//!
//! `cargo install` and maturin install only a package's programs. Declaring the GL library as one
//! gets it installed beside `nirsim`, and both are linked from one build of the compiler.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=library/exports.map");
    println!("cargo::rustc-check-cfg=cfg(shared_library)");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") != "linux" || target("FEATURE").contains("crt-static") {
        return;
    }
    println!("cargo::rustc-cfg=shared_library");
    let package = env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it");
    let exports = Path::new(&package).join("library/exports.map");
    let arguments = [
        // It follows rustc's `-pie`, and so overrides it.
        "-shared",
        // libGLX asks for this name. A process that has loaded the library needs no search path.
        "-Wl,-soname,libGLX_nirsim.so.0",
        // libglvnd closes its vendors at exit, when our worker threads still exist.
        "-Wl,-z,nodelete",
        "-Xlinker",
        &format!("--version-script={}", exports.display()),
    ];
    for argument in arguments {
        println!("cargo::rustc-link-arg-bin=libnirsim={argument}");
    }
}
