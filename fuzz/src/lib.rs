//! What the fuzz targets share. Input may be refused, but never blamed on the compiler.

use driver::{Compiler, Error, LinkOptions, Options, Shader, ShaderObject, Source};

/// A compiler that validates, and soon stops a loop.
pub fn compiler() -> Compiler {
    let mut options = Options::default();
    (options.validate, options.jobs, options.step_budget) = (true, 1, 100);
    Compiler::new(options)
}

/// Bytes as the command line reads a file.
pub fn source(bytes: &[u8]) -> Source {
    Source::new("input", String::from_utf8_lossy(bytes))
}

/// Takes what a front end has given to machine code.
pub fn finish(objects: Result<Vec<ShaderObject>, Error>) {
    let linked = objects.and_then(|objects| {
        compiler().link(&objects.iter().collect::<Vec<_>>(), &LinkOptions::default())
    });
    match linked {
        Ok(_) => {}
        Err(refusal @ Error::Rejected(_)) => assert!(!refusal.to_string().is_empty()),
        Err(fault) => panic!("{fault}"),
    }
}

/// Valid IR must come back unchanged from both of its stored forms.
pub fn check_forms(shader: Shader) {
    if ShaderObject::from_ir(shader.clone()).is_err() {
        return;
    }
    let text = shader.to_string();
    let parsed = Shader::parse(&source(text.as_bytes()));
    for again in [parsed, Shader::from_binary(&shader.to_binary())] {
        assert_eq!(
            again.unwrap_or_else(|error| panic!("{error}")).to_string(),
            text
        );
    }
}
