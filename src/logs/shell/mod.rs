//! Looks at a shell command: what is safe to keep of it, and which programs it runs.

mod programs;

use std::borrow::Cow;

use crate::secrets;

const MAX_COMMAND_CHARS: usize = 500;

/// What the store keeps of a command.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Command {
    /// Without heredoc bodies, masked and capped.
    pub(super) text: Option<String>,
    /// One line per program run, with its subcommand: `git commit`.
    pub(super) programs: Option<String>,
}

impl Command {
    pub(super) fn of(script: Option<&str>) -> Self {
        let Some(script) = script.map(without_heredocs) else { return Self::default() };
        let programs = programs::of(&script);
        Self {
            text: Some(secrets::mask_and_cap(&script, MAX_COMMAND_CHARS)),
            programs: (!programs.is_empty()).then(|| programs.join("\n")),
        }
    }
}

/// The word that ends the heredoc that a line opens, and the offset just after it.
fn heredoc_marker(line: &str) -> Option<(&str, usize)> {
    line.match_indices("<<").find_map(|(at, _)| {
        let marker = line[at + 2..].trim_start_matches('-').trim_start().trim_start_matches(['\'', '"', '\\']);
        let length = marker.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-')).unwrap_or(marker.len());
        let is_heredoc = !line[..at].ends_with('<') && marker.starts_with(|c: char| c.is_alphabetic() || c == '_');
        is_heredoc.then(|| (&marker[..length], line.len() - marker.len() + length))
    })
}

fn without_heredocs(script: &str) -> Cow<'_, str> {
    if !script.contains("<<") {
        return Cow::Borrowed(script);
    }
    let mut kept = Vec::new();
    let mut lines = script.lines().peekable();
    while let Some(line) = lines.next() {
        match heredoc_marker(line) {
            // A preview may have joined its lines, and then the body follows on this one.
            Some((_, end)) if lines.peek().is_none() => kept.push(&line[..end]),
            Some(_) => {
                kept.push(line);
                let mut rest = line;
                while let Some((marker, end)) = heredoc_marker(rest) {
                    lines.find(|line| line.trim() == marker);
                    rest = &rest[end..];
                }
            }
            None => kept.push(line),
        }
    }
    Cow::Owned(kept.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_are_found_through_options_chains_and_wrappers() {
        for (script, programs) in [
            ("git -C x -c a=b commit -m 'npm install'", "git commit"),
            ("cd x && CI=1 sudo npm install 2>&1 | tail", "cd\nnpm install\ntail"),
            ("git log --grep commit", "git log"),
            ("echo \"git commit\"; echo 'a; git push' # git push", "echo"),
            ("bash -lc 'npm run build'", "npm run build"),
            ("python3 -m pip install -q x", "pip install"),
            ("echo \"$(git push)\"", "git push\necho"),
            ("git push --dry-run", "git --dry-run"),
            ("cat > f <<'EOF'\ngit commit\nEOF\ncargo +nightly build", "cat\ncargo build"),
        ] {
            assert_eq!(Command::of(Some(script)).programs.unwrap(), programs, "{script}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::logs::seeded())]
        #[test]
        fn any_script_gives_a_bounded_command(
            script in r#"(<<-?|EOF|\$\(|bash -c |git |sudo -u |[ \n'"`()\\#&|;=>é✓a-]){0,60}"#,
        ) {
            let command = Command::of(Some(&script));
            assert!(command.text.unwrap().chars().count() <= MAX_COMMAND_CHARS);
            assert!(command.programs.unwrap_or_default().lines().count() <= programs::MAX_PROGRAMS);
        }
    }

    #[test]
    fn heredoc_bodies_are_not_kept() {
        let script = "git commit -m \"$(cat <<'EOF'\nprivate words\nEOF\n)\" && git push";
        let command = Command::of(Some(script));
        assert_eq!(command.text.unwrap(), "git commit -m \"$(cat <<'EOF'\n)\" && git push");
        assert_eq!(command.programs.unwrap(), "cat\ngit commit\ngit push");
        assert_eq!(Command::of(Some("cat <<EOF private words")).text.unwrap(), "cat <<EOF");
    }
}
