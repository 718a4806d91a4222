//! Words as one line that the user's shell splits back into them.

/// For cmd.exe and PowerShell alike. Both take double quotes, and PowerShell reads a bare comma as a list.
fn quote_for_windows(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-=./\\:".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else if word.contains(['$', '`']) {
        // PowerShell would expand these within double quotes, and no quoting suits both shells.
        format!("'{}'", word.replace('\'', "''"))
    } else {
        // A last backslash would escape the quote.
        format!("\"{}\"", word.trim_end_matches('\\'))
    }
}

pub fn join(words: &[String]) -> String {
    if cfg!(windows) {
        words.iter().map(|word| quote_for_windows(word)).collect::<Vec<_>>().join(" ")
    } else {
        shlex::try_join(words.iter().map(String::as_str)).expect("paths hold no zero byte")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_gets_double_quotes_where_either_shell_needs_them() {
        for (word, quoted) in [
            (r"C:\José\glsl", r"C:\José\glsl"),
            ("cameraZ=4", "cameraZ=4"),
            ("tint=1,0.5,0", r#""tint=1,0.5,0""#),
            ("chain=rotate(45)", r#""chain=rotate(45)""#),
            (r"My Sky & Co\", r#""My Sky & Co""#),
            ("it's $5", "'it''s $5'"),
        ] {
            assert_eq!(quote_for_windows(word), quoted);
        }
    }
}
