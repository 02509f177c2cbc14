//! The web page that records a browser's GPU.

/// One HTML file that runs the [`probes`](crate::probes) through WebGL 2, and offers the recording
/// as a download. Its content security policy forbids every request.
pub fn page() -> String {
    let probes = serde_json::to_string(&crate::probes()).expect("all keys are strings");
    // No text in a script may look like its end.
    let probes = probes.replace('<', "\\u003c");
    let script = format!(
        "const PROBES = {probes};\n{}",
        include_str!("../page/record.js")
    );
    include_str!("../page/page.html").replacen("SCRIPT", &script, 1)
}
