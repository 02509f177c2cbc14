//! Writes to the terminal and to files.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use shader_test::Picture;

/// Prints a text, and unlike `print!` gives an error if the pipe is closed.
pub fn print(text: impl Display) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.to_string().as_bytes())?;
    out.flush()
}

/// A message that starts with `error: `, as a diagnostic does by itself.
pub fn as_error(message: &str) -> String {
    format!("error: {}", message.trim_start_matches("error: "))
}

/// Replaces a file at one stroke, so that a failed write leaves the earlier one whole.
pub fn write_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let earlier = fs::metadata(path).ok();
    // A device or a pipe must stay what it is.
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return fs::write(path, bytes);
    }
    // A link stays too: the file that it points at is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(bytes)?;
    if let Some(earlier) = earlier {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// A picture as a PNG file. Alpha is left out, as shaders put anything there.
pub fn png(picture: &Picture) -> Vec<u8> {
    let [width, height] = picture.size;
    let rows = picture.colors.chunks(width as usize).rev();
    let samples: Vec<u8> = (rows.flatten().flat_map(|color| &color[..3]))
        .map(|channel| (channel * 255.0).round() as u8)
        .collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    (encoder.write_header())
        .and_then(|mut writer| writer.write_image_data(&samples))
        .expect("a picture is not empty, and has all its pixels");
    file
}

/// Writes binary IR to a `.nirb` file, and IR text to any other.
pub fn write_ir(path: &Path, shader: &driver::Shader) -> anyhow::Result<()> {
    match crate::files::extension(path).as_str() {
        "nirb" => write_file(path, &shader.to_binary()),
        _ => write_file(path, shader.to_string().as_bytes()),
    }
}
