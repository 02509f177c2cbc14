//! The ways to make a test smaller.

use std::ops::Range;

use blame::tokens::{Token, sections, shaders};

/// Replacements that belong together.
pub struct Edit {
    /// Where it stands among the others. A sweep goes from the last to the first.
    pub place: usize,
    changes: Vec<(Range<usize>, String)>,
}

/// Lists the edits of one kind that a text allows, by their place.
pub type Finder = fn(&str) -> Vec<Edit>;

/// The coarse ones come first.
pub const FINDERS: [Finder; 6] = [commands, statements, variables, bodies, expressions, words];

impl Edit {
    fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            place: range.end,
            changes: vec![(range, text.into())],
        }
    }

    /// Makes the edits, the last one first, except each that overlaps one which has been made.
    pub fn apply(edits: &[Self], text: &str) -> String {
        let mut made = std::collections::BTreeMap::<usize, (usize, &str)>::new();
        for edit in edits.iter().rev() {
            let is_free = |range: &Range<usize>| {
                made.range(..range.end)
                    .next_back()
                    .is_none_or(|(_, (end, _))| *end <= range.start)
            };
            if edit.changes.iter().all(|(range, _)| is_free(range)) {
                made.extend(
                    edit.changes
                        .iter()
                        .map(|(range, new)| (range.start, (range.end, new.as_str()))),
                );
            }
        }
        let (mut result, mut copied) = (String::new(), 0);
        for (start, (end, new)) in made {
            result.extend([&text[copied..start], new]);
            copied = end;
        }
        result + &text[copied..]
    }
}

fn span(tokens: &[Token]) -> Range<usize> {
    tokens[0].start..tokens[tokens.len() - 1].end()
}

fn in_shaders(text: &str, find: impl Fn(&[Token], usize, &mut Vec<Edit>)) -> Vec<Edit> {
    let mut edits = Vec::new();
    for tokens in shaders(text) {
        (0..tokens.len()).for_each(|index| find(&tokens, index, &mut edits));
    }
    // Of edits that end together, the one that takes most is tried first.
    edits.sort_by_key(|edit| (edit.place, std::cmp::Reverse(edit.changes[0].0.start)));
    edits
}

/// Drops a line outside the shaders.
fn commands(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for section in sections(text)
        .into_iter()
        .filter(|section| !section.is_glsl())
    {
        let mut start = section.body.start;
        for line in text[section.body].split_inclusive('\n') {
            // Other runners need the version, and a small window saves time.
            if !line.starts_with("GLSL ")
                && !line.starts_with("GL ES")
                && !line.starts_with("SIZE ")
            {
                edits.push(Edit::replace(start..start + line.len(), ""));
            }
            start += line.len();
        }
    }
    edits
}

/// The last token of the statement, declaration or function that starts at a token, if one does.
fn statement_end(tokens: &[Token], start: usize) -> Option<usize> {
    let ends_one =
        |token: &Token| matches!(token.text, ";" | "{" | "}" | ":") || token.text.starts_with('#');
    if start > 0 && !ends_one(&tokens[start - 1]) {
        return None;
    }
    let mut index = start;
    loop {
        let token = tokens.get(index)?;
        let follows = |word| {
            tokens
                .get(token.partner + 1)
                .is_some_and(|next| next.text == word)
        };
        match token.text {
            "}" | ")" => return None,
            ";" => return Some(index),
            directive if directive.starts_with('#') => return (index == start).then_some(index),
            "{" if (index == start || matches!(tokens[index - 1].text, ")" | "else"))
                && !follows("else") =>
            {
                return Some(token.partner);
            }
            _ => index = token.partner.max(index) + 1,
        }
    }
}

/// Drops a statement, a declaration or a function.
fn statements(text: &str) -> Vec<Edit> {
    in_shaders(text, |tokens, start, edits| {
        if let Some(end) =
            statement_end(tokens, start).filter(|_| !tokens[start].text.starts_with("#version"))
        {
            edits.push(Edit::replace(span(&tokens[start..=end]), ""));
        }
    })
}

/// Drops the declaration `T name = value;`, and puts the value, or a name in it, in place of the
/// uses. This takes links out of a chain in which each statement needs the one before.
fn variables(text: &str) -> Vec<Edit> {
    in_shaders(text, |tokens, start, edits| {
        let Some(end) = statement_end(tokens, start).filter(|&end| tokens[end].text == ";") else {
            return;
        };
        let head = tokens[start..end]
            .iter()
            .take_while(|token| token.is_name())
            .count();
        if head < 2 || tokens[start + head].text != "=" || start + head + 1 == end {
            return;
        }
        let (ty, name) = (tokens[start + head - 2].text, tokens[start + head - 1].text);
        let value = start + head + 1..end;
        let is_variable = |&index: &usize| {
            tokens[index].is_name()
                && tokens[index - 1].text != "."
                && tokens[index + 1].text != "("
        };
        let mut stand_ins = vec![
            format!("({})", &text[span(&tokens[value.clone()])]),
            format!("{ty}(1)"),
        ];
        for index in value
            .filter(is_variable)
            .take(4)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            stand_ins.push(tokens[index].text.to_owned());
        }
        // The scope ends at the first bracket that closes one from before the declaration.
        let scope = (end..tokens.len()).take_while(|&index| tokens[index].partner > start);
        let uses: Vec<usize> = scope
            .filter(|&index| tokens[index].text == name && tokens[index - 1].text != ".")
            .collect();
        for stand_in in stand_ins {
            let mut edit = Edit::replace(span(&tokens[start..=end]), "");
            edit.changes.extend(
                uses.iter()
                    .map(|&index| (span(&tokens[index..=index]), stand_in.clone())),
            );
            edits.push(edit);
        }
    })
}

/// Puts a branch or a loop's body in place of the whole statement.
fn bodies(text: &str) -> Vec<Edit> {
    in_shaders(text, |tokens, start, edits| {
        let is_flow = matches!(
            tokens[start].text,
            "if" | "for" | "while" | "do" | "else" | "{"
        );
        let Some(end) = statement_end(tokens, start).filter(|_| is_flow) else {
            return;
        };
        let (whole, mut index) = (span(&tokens[start..=end]), start);
        while index < end {
            let token = tokens[index];
            let inside = token.end()..tokens[token.partner].start.max(token.end());
            match token.text {
                "{" => edits.push(Edit::replace(whole.clone(), &text[inside])),
                "(" if index == start + 1 => edits.push(Edit::replace(
                    whole.clone(),
                    &text[tokens[token.partner].end()..whole.end],
                )),
                _ => {}
            }
            index = token.partner.max(index) + 1;
        }
    })
}

/// The first token of the operand that ends at a token.
fn operand_start(tokens: &[Token], end: usize) -> Option<usize> {
    let mut index = end;
    loop {
        let token = tokens[index];
        let is_group = matches!(token.text, ")" | "]");
        if !(is_group || token.is_name() || token.is_number()) {
            return None;
        }
        index = token.partner.min(index);
        let before = tokens[..index].last()?;
        let is_callee = before.is_name()
            && !matches!(
                before.text,
                "return" | "if" | "while" | "for" | "switch" | "else" | "layout"
            );
        match before.text {
            "." => index = index.checked_sub(2)?,
            _ if token.text == "]" || (is_group && is_callee) => index -= 1,
            _ => return Some(index),
        }
    }
}

/// Drops one side of a binary operator, or puts an argument in place of a call, or 1.0 in place of
/// an operand.
fn expressions(text: &str) -> Vec<Edit> {
    let is_operator = |token: &Token| {
        matches!(
            token.text,
            "+" | "-" | "*" | "/" | "%" | "&&" | "||" | "&" | "|" | "^" | "<<" | ">>"
        )
    };
    in_shaders(text, |tokens, end, edits| {
        let Some((start, next)) = operand_start(tokens, end).zip(tokens.get(end + 1)) else {
            return;
        };
        let whole = span(&tokens[start..=end]);
        if matches!(next.text, "(" | "[" | "{" | "=") || next.is_name() {
            return;
        }
        edits.push(Edit::replace(whole.clone(), "1.0"));
        if tokens[end].text == ")" {
            let (mut first, mut index) = (tokens[end].partner + 1, tokens[end].partner + 1);
            while index <= end {
                if index > first && (index == end || tokens[index].text == ",") {
                    edits.push(Edit::replace(
                        whole.clone(),
                        &text[span(&tokens[first..index])],
                    ));
                    first = index + 1;
                }
                index = tokens[index].partner.max(index) + 1;
            }
        }
        if is_operator(&tokens[start - 1]) {
            edits.push(Edit::replace(span(&tokens[start - 1..=end]), ""));
        }
        if let Some(after) = tokens.get(end + 2).filter(|_| is_operator(next)) {
            edits.push(Edit::replace(whole.start..after.start, ""));
        }
    })
}

/// Drops a qualifier, a swizzle, or one name of a declaration's list.
fn words(text: &str) -> Vec<Edit> {
    in_shaders(text, |tokens, index, edits| {
        let (token, Some(next)) = (tokens[index], tokens.get(index + 1)) else {
            return;
        };
        match token.text {
            "const" | "precise" | "invariant" | "highp" | "mediump" | "lowp" | "flat" => {
                edits.push(Edit::replace(token.start..next.start, ""))
            }
            "." | "," if next.is_name() => edits.push(Edit::replace(token.start..next.end(), "")),
            _ if token.is_name()
                && next.text == ","
                && index > 0
                && tokens[index - 1].is_name() =>
            {
                edits.push(Edit::replace(token.start..next.end(), ""))
            }
            _ => {}
        }
    })
}
