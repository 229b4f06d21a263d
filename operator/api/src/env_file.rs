//! Reads a `config.env` file as people save it. Values are taken exactly: nothing is expanded or unescaped.

use std::collections::BTreeMap;

/// Says where the file is unreadable and why, never what it holds.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} {cause}")]
pub struct Unreadable {
    pub line: usize,
    pub cause: &'static str,
}

/// Whether `name` can name a variable. The servers read variables from a Secret, whose keys have this alphabet.
pub fn is_variable_name(name: &str) -> bool {
    (1..=200).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.".contains(&b))
}

/// The file's variables. Of a repeated name, the last wins.
pub fn parse(file: &[u8]) -> Result<BTreeMap<String, String>, Unreadable> {
    let file = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file);
    let mut variables = BTreeMap::new();
    for (line, bytes) in (1..).zip(file.split(|byte| *byte == b'\n')) {
        let bytes = bytes.trim_ascii();
        if bytes.is_empty() || bytes.starts_with(b"#") {
            continue;
        }
        let (name, value) = assignment(bytes).map_err(|cause| Unreadable { line, cause })?;
        variables.insert(name.to_owned(), value.to_owned());
    }
    Ok(variables)
}

fn assignment(line: &[u8]) -> Result<(&str, &str), &'static str> {
    let text = str::from_utf8(line).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("is not UTF-8 text; save the file as UTF-8")?;
    if text.contains('\r') {
        return Err("has a carriage return inside it; end lines with LF or CRLF");
    }
    let (name, value) = text.split_once('=').ok_or("has no '='; write NAME=value")?;
    let name = name.trim_ascii();
    let name = name.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(name).trim_ascii();
    if !is_variable_name(name) {
        return Err("does not start with a variable name; write NAME=value");
    }
    let value = value.trim_ascii();
    match value.chars().next() {
        // MinIO would keep the quote and any comment after it, which nobody means.
        Some(quote @ ('"' | '\'')) => value[1..]
            .strip_suffix(quote)
            .map(|inner| (name, inner))
            .ok_or("opens a quote but does not end with it; keep the value on one line, and comments on their own"),
        _ => Ok((name, value)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn values_are_exact() {
        let cases = [
            ("K=v", "v"),
            ("export K = 'a b' ", "a b"),
            ("\u{feff}export\tK=\"x=y==\"\r\n", "x=y=="),
            ("K=\"a\"b\"", "a\"b"),
            ("K=$HOME\\n # text", "$HOME\\n # text"),
            ("K=' padded '", " padded "),
            ("K=1\n\n# K=3\nK=2", "2"),
            ("K=", ""),
            ("K=it's", "it's"),
        ];
        for (file, value) in cases {
            assert_eq!(parse(file.as_bytes()), Ok([("K".into(), value.into())].into()), "{file:?}");
        }
        assert_eq!(parse(b"exportK=1\nexport=2").unwrap().into_keys().collect::<Vec<_>>(), ["export", "exportK"]);
    }

    #[test]
    fn an_unreadable_line_is_named_by_number_only() {
        let lines: [&[u8]; 6] =
            [b"hunter2", b"a b=hunter2", b"K=\"hunter2", b"K='hunter2' # why", b"K=\xffhunter2", b"K=hunter2\rL=1"];
        for line in lines {
            let error = parse(&[b"# first\n\n", line].concat()).unwrap_err();
            assert_eq!(error.line, 3);
            assert!(!error.to_string().contains("hunter2"));
        }
    }

    proptest! {

        #[test]
        fn any_style_of_saving_gives_the_same_variables(
            variables in prop::collection::btree_map("[A-Z_][A-Z0-9_]{0,9}", "[^\r\n\0]{0,20}", 0..6),
            bom in "\u{feff}?", export in "( *export +)?", pad in "[ \t]{0,2}", quote in "['\"]",
            end in "\r?\n(# [a-z=]*\n| *\n)?",
        ) {
            let lines = variables.iter().map(|(k, v)| format!("{export}{k}{pad}={pad}{quote}{v}{quote}{pad}{end}"));
            let file = bom + &lines.collect::<String>();
            prop_assert_eq!(parse(file.as_bytes()), Ok(variables));
        }
    }
}
