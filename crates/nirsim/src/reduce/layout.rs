//! Changes to a test as a whole.

use std::collections::HashMap;

use blame::tokens::{Section, Token, sections, shaders, split};

/// The window of a test that names no size.
const DEFAULT_SIZE: u32 = 250;

fn rebuild(text: &str, change: impl Fn(&Section) -> Option<String>) -> String {
    let keep = |section: &Section| format!("{}{}", section.header, &text[section.body.clone()]);
    (sections(text).iter())
        .map(|section| change(section).unwrap_or_else(|| keep(section)))
        .collect()
}

/// One statement or command a line, with no comment and no empty line or section.
pub fn tidy(text: &str) -> String {
    rebuild(text, |section| {
        let lines = text[section.body.clone()].lines().map(str::trim);
        let body: String = match section.is_glsl() {
            true => format_glsl(text, &split(text, section.body.clone())),
            false => lines
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .map(|line| format!("{line}\n"))
                .collect(),
        };
        let header = section.header.trim_end();
        let is_needed =
            !body.is_empty() || matches!(header, "[require]" | "[vertex shader passthrough]");
        Some(if header.is_empty() || !is_needed {
            String::new()
        } else {
            format!("{header}\n{body}")
        })
    })
}

/// Within a statement, tokens that were apart stay apart.
fn format_glsl(text: &str, tokens: &[Token]) -> String {
    let (mut out, mut depth, mut inline_until) = (String::new(), 0usize, 0);
    for (index, token) in tokens.iter().enumerate() {
        let (before, next) = (
            index.checked_sub(1).map(|index| tokens[index]),
            tokens.get(index + 1).map(|next| next.text),
        );
        let is_directive = token.text.starts_with('#');
        // Parentheses, and the members of a block or a struct, stay on one line.
        let is_members = token.text == "{"
            && before.is_some_and(|before| {
                !matches!(before.text, ")" | "else" | "do" | ";" | "{" | "}" | ":")
            });
        if token.text == "(" || is_members {
            inline_until = inline_until.max(token.partner + 1);
        }
        let is_inline = index < inline_until;
        depth = depth.saturating_sub(usize::from(token.text == "}" && !is_inline));
        if out.is_empty() || out.ends_with('\n') {
            out += &"    ".repeat(if is_directive { 0 } else { depth });
        } else if is_directive {
            out.push('\n');
        } else if before.is_some_and(|before| before.end() < token.start)
            && !matches!(token.text, ";" | "," | ")")
        {
            out.push(' ');
        }
        out += &text[token.start..token.end()];
        depth += usize::from(token.text == "{" && !is_inline);
        if is_directive
            || next.is_none()
            || (!is_inline && matches!(token.text, ";" | "{" | "}") && next != Some("else"))
        {
            out.push('\n');
        }
    }
    out
}

/// The test in a square window of this size, if it draws and its own is larger.
pub fn with_smaller_window(text: &str, size: u32) -> Option<String> {
    let own = text.lines().find_map(|line| line.strip_prefix("SIZE "));
    let extents = own
        .into_iter()
        .flat_map(str::split_whitespace)
        .filter_map(|word| word.parse().ok());
    let is_larger = extents.max().unwrap_or(DEFAULT_SIZE) > size;
    (is_larger && text.contains("\ndraw ")).then(|| {
        rebuild(text, |section| {
            let others = text[section.body.clone()]
                .split_inclusive('\n')
                .filter(|line| !line.starts_with("SIZE "));
            (section.header.starts_with("[require]")).then(|| {
                format!(
                    "[require]\n{}SIZE {size} {size}\n",
                    others.collect::<String>()
                )
            })
        })
    })
}

pub fn with_passthrough(text: &str) -> String {
    rebuild(text, |section| {
        section
            .header
            .starts_with("[vertex shader]")
            .then(|| "[vertex shader passthrough]\n".to_owned())
    })
}

/// Without the commands that set a uniform which no shader uses any more, as they would be errors.
pub fn without_idle_uniforms(text: &str) -> String {
    let mut mentions = HashMap::new();
    for token in shaders(text).flatten().filter(Token::is_name) {
        *mentions.entry(token.text).or_insert(0) += 1;
    }
    let is_idle = |line: &&str| {
        let name = line
            .strip_prefix("uniform ")
            .and_then(|rest| rest.split_whitespace().nth(1)?.split(['[', '.']).next());
        name.is_some_and(|name| mentions.get(name) == Some(&1))
    };
    rebuild(text, |section| {
        let kept = text[section.body.clone()]
            .split_inclusive('\n')
            .filter(|line| !is_idle(line));
        section
            .header
            .starts_with("[test]")
            .then(|| [section.header].into_iter().chain(kept).collect())
    })
}
