//! `$(NAME)` placeholders, as in a connection Secret's `template` and a container's `env`.

/// What a connection Secret's template may refer to.
pub const PLACEHOLDERS: [&str; 9] =
    ["ACCESS_KEY", "SECRET_KEY", "URL", "SCHEME", "HOST", "PORT", "REGION", "BUCKET", "CA"];

/// Replaces each `$(NAME)` for which `value` has an answer and keeps the others. `$$` gives one `$`.
/// Values are not scanned again.
pub fn expand(text: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    // Without this bound, text made of "$(" alone would take quadratic time.
    let mut closable = true;
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        let opened = after.strip_prefix('(').filter(|_| closable);
        if let Some((name, tail)) = opened.and_then(|inner| inner.split_once(')')) {
            out.push_str(&value(name).unwrap_or_else(|| format!("$({name})")));
            rest = tail;
        } else {
            closable &= opened.is_none();
            out.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    out + rest
}

/// The names that `text` refers to, in order.
pub fn references(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    expand(text, |name| {
        names.push(name.to_owned());
        None
    });
    names
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn expansion_follows_kubernetes() {
        let cases = [
            ("$(A):$(A)", "$(B):$(B)"),
            ("$$(A)", "$(A)"),
            ("$(C)", "$(C)"),
            ("$A ${A} $(A", "$A ${A} $(A"),
            ("$", "$"),
        ];
        for (text, expected) in cases {
            let value = |name: &str| [("A", "$(B)"), ("B", "b")].iter().find(|v| v.0 == name).map(|v| v.1.to_owned());
            assert_eq!(expand(text, value), expected);
        }
    }

    proptest! {

        #[test]
        fn escaped_text_comes_out_unchanged(text in "[$()A é]{0,16}") {
            prop_assert_eq!(expand(&text.replace('$', "$$"), |_| Some("x".into())), text);
        }
    }
}
