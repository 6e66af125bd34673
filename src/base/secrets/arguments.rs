//! Finds the secrets that a command is given by a flag or a pipe: `--token X`, `mysql -pX`, `echo X | docker login`.
//!
//! Words are split at spaces, without regard to quotes, so that a command inside a string or a sentence is read too.

use super::Span;
use super::names::Name;
use super::values::{Value, is_file_name};

/// The flags that take a secret in a command with this word in it, though they mean other things elsewhere.
fn secret_flags(word: &str) -> Option<&'static [&'static str]> {
    Some(match word {
        "mysql" | "mysqldump" | "mysqladmin" | "mariadb" | "7z" | "7za" | "unrar" => &[ATTACHED_PASSWORD],
        "login" | "sshpass" | "mongo" | "mongosh" | "mongodump" | "mongorestore" | "cqlsh" | "cypher-shell" => &["-p"],
        "redis-cli" | "valkey-cli" => &["-a"],
        "sqlcmd" | "bcp" | "zip" | "unzip" | "mosquitto_pub" | "mosquitto_sub" | "ipmitool" => &["-P"],
        "ldapsearch" | "ldapadd" | "ldapmodify" | "add-generic-password" | "add-internet-password" => &["-w"],
        "unlock-keychain" | "create-keychain" => &["-p"],
        "ssh-keygen" => &["-N", "-P"],
        "openssl" => &["-k", "-K", "-passin", "-passout"],
        "secret" | "secrets" | "secretsmanager" | "put-parameter" => &["-b", "--body", "--value"],
        // These take one in other ways.
        "curl" | "http" | "https" | "htpasswd" => &[],
        _ => return None,
    })
}

/// MySQL's `-p` takes only a password that touches it. The next word is a database.
const ATTACHED_PASSWORD: &str = "-p ";

/// Whether a command with this word in it reads a secret from its input.
fn reads_secret(word: &str) -> bool {
    matches!(
        word,
        "login"
            | "secret"
            | "secrets"
            | "chpasswd"
            | "passwd"
            | "kinit"
            | "cryptsetup"
            | "--with-token"
            | "--with-api-key"
            | "--passphrase-fd"
            | "--password-stdin"
            | "--token-stdin"
    )
}

pub(super) fn find(text: &str, found: &mut Vec<Span>) {
    // Most sentences have no flag, pipe or here-string.
    let bytes = text.as_bytes();
    let is_cue = |at: usize| bytes[at] != b'-' || at == 0 || bytes[at - 1].is_ascii_whitespace();
    if !memchr::memchr3_iter(b'-', b'|', b'<', bytes).any(is_cue) && !text.contains("secrets set") {
        return;
    }
    let mut command = Command { text, ..Command::default() };
    let (mut start, mut done) = (0, 0);
    for word in text.as_bytes().split(|byte| matches!(byte, b' ' | b'\n' | b'\t')) {
        let end = start + word.len();
        if start >= done && !word.is_empty() && word != b"\\" {
            if let Some(secret) = command.read(start..end, found) {
                done = secret.end;
                found.push(secret);
            }
            if word.ends_with(b";") || text[end..].starts_with('\n') && !word.ends_with(b"|") && !word.ends_with(b"\\")
            {
                command = Command { text, ..Command::default() };
            }
        }
        start = end + 1;
    }
}

/// What the words so far have said about the command that is being read.
#[derive(Default)]
struct Command<'a> {
    text: &'a str,
    /// The last three words, the latest first.
    earlier: [&'a str; 3],
    flags: &'static [&'static str],
    /// The word that the flags belong to.
    program: &'a str,
    /// Where the arguments of an `echo` begin, until its pipe is reached.
    echo_start: Option<usize>,
    /// What an `echo` or a here-string feeds into the command.
    input: Option<Span>,
    reads_secret: bool,
}

impl<'a> Command<'a> {
    fn read(&mut self, span: Span, found: &mut Vec<Span>) -> Option<Span> {
        let word = &self.text[span.clone()];
        if matches!(word, "&&" | "||") && self.echo_start.is_none() {
            *self = Self { text: self.text, ..Self::default() };
            return None;
        }
        let secret = self.secret_at(span.clone());
        // A program may follow a quote, a bracket, a pipe or its folder.
        let name = word.trim_end_matches(['"', '\'', ')', ';']);
        let name = &name[name
            .bytes()
            .rposition(|byte| matches!(byte, b'"' | b'\'' | b'(' | b'`' | b'|' | b'/'))
            .map_or(0, |at| at + 1)..];
        self.follow_input(span, name);
        // A name and a password are encoded by hand for an `Authorization` header.
        let is_pair = |input: &Span| self.text[input.clone()].contains(':') && !self.text[input.clone()].contains(' ');
        if self.reads_secret || word == "base64" && self.earlier[0] == "|" && self.input.as_ref().is_some_and(is_pair) {
            found.extend(self.input.take());
        }
        // The program that `sshpass` runs has a `-p` of its own.
        if self.program == "sshpass" && secret.is_some() || word == "|" {
            (self.program, self.flags) = ("", &[]);
        }
        if let Some(flags) = secret_flags(name).filter(|_| word.ends_with(name)) {
            (self.program, self.flags) = (name, flags);
        }
        self.earlier = [word, self.earlier[0], self.earlier[1]];
        secret
    }

    fn follow_input(&mut self, span: Span, name: &str) {
        let word = &self.text[span.clone()];
        if let Some(start) = self.echo_start {
            if span.start == start
                && matches!(word, "-n" | "-e" | "-ne" | "%s" | "'%s'" | "\"%s\"" | "'%s\\n'" | "\"%s\\n\"")
            {
                self.echo_start = Some(span.end + 1);
            } else if let Some(pipe) = word.rfind('|').filter(|_| word != "||") {
                let end = self.text[..span.start + pipe].trim_end_matches([' ', '\\', '\n']).len().max(start);
                self.input = Value::at(&self.text[..end], start).is_literal().then_some(start..end);
            } else if word == "&&" || word == "||" {
                *self = Self { text: self.text, ..Self::default() };
            }
        }
        if word.contains('|') && self.input.is_some() {
            self.echo_start = self.echo_start.filter(|start| word == "|" && self.is_in_quotes(*start, span.start));
        }
        if matches!(name, "echo" | "printf") {
            self.echo_start = Some(span.end + 1);
        } else if self.earlier[0] == "<<<" || word.len() > 3 && word.starts_with("<<<") {
            let value = Value::at(self.text, span.end - word.trim_start_matches('<').len());
            self.input = value.is_literal().then_some(value.span);
        } else if self.echo_start.is_none() {
            let is_searched = self.earlier.iter().any(|word| matches!(*word, "grep" | "rg"));
            self.reads_secret |= reads_secret(name) && !is_searched
                || word == "-S" && self.earlier[0].ends_with("sudo")
                || [self.earlier[0], word] == ["env", "add"];
        }
    }

    fn is_in_quotes(&self, start: usize, at: usize) -> bool {
        at - start < 256 && Value::at(&self.text[..self.text.floor_char_boundary(start + 256)], start).span.end > at
    }

    fn secret_at(&self, span: Span) -> Option<Span> {
        let word = &self.text[span.clone()];
        let [previous, _, third] = self.earlier;
        let value = || Value::at(self.text, span.start);
        let masked_for = |name: Name, value: Value| value.is_secret_for(name).then_some(value.span);
        if word.starts_with('-') {
            return self.attached(span);
        }
        if self.program.starts_with("secret")
            && self.earlier.contains(&"set")
            && let Some((name, _)) = word.split_once('=')
        {
            return masked_for(Name::Secret, Value::at(self.text, span.start + name.len() + 1));
        }
        if self.flags.contains(&previous) {
            return masked_for(Name::Secret, value());
        }
        // Curl's `-u` often ends a row of letters, as in `-sSu`.
        let names_user = matches!(previous, "-u" | "--user" | "-U" | "--proxy-user" | "--auth" | "-a")
            || self.program == "curl" && previous.starts_with('-') && previous.ends_with('u');
        if names_user
            && let Some(password) =
                self.password_of_user(span.start).filter(|_| previous != "-a" || self.program.starts_with("http"))
        {
            return Some(password);
        }
        if previous.starts_with('-') {
            let is_long = previous.len() > 3
                && previous.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            return match (is_long && !previous.starts_with("--no-") && !reads_secret(previous))
                .then(|| Name::of(previous))
            {
                _ if word.starts_with(['<', '>', '|']) || word.starts_with("2>") => None,
                Some(Name::Vague) if matches!(previous, "--key" | "--pass" | "--auth") && !is_file_name(word) => {
                    masked_for(Name::Secret, value())
                }
                Some(name @ (Name::Secret | Name::Vague)) => masked_for(name, value()),
                _ if previous == "-b" && word.contains('=') => masked_for(Name::Secret, value()),
                _ => None,
            };
        }
        let is_positional = self.program == "htpasswd" && third.starts_with('-') && third.contains('b');
        is_positional.then(value).and_then(|value| masked_for(Name::Secret, value))
    }

    /// The secret in a flag that touches its value: `-phunter2`, `--body=hunter2`, `-uann:hunter2`.
    fn attached(&self, span: Span) -> Option<Span> {
        let word = &self.text[span.clone()];
        for flag in self.flags {
            let Some(rest) = word.strip_prefix(flag.trim_end()) else { continue };
            let is_attached =
                if flag.len() > 3 { rest.starts_with('=') } else { !rest.is_empty() && self.program != "openssl" };
            if is_attached {
                let value = Value::at(self.text, span.end - rest.strip_prefix('=').unwrap_or(rest).len());
                return value.is_secret_for(Name::Secret).then_some(value.span);
            }
        }
        let user = word.strip_prefix("--user=").or(word.strip_prefix("-u")).filter(|user| !user.is_empty())?;
        self.password_of_user(span.end - user.len())
    }

    /// The second half of `name:password`, or the first if the second is empty, as some APIs want their key.
    fn password_of_user(&self, start: usize) -> Option<Span> {
        let pair = Value::at(self.text, start);
        let (user, password) = pair.text.split_once(if self.earlier[0] == "-U" { &[':', '%'][..] } else { &[':'] })?;
        let user_start = start
            + usize::from(pair.quote.is_some())
            + usize::from(self.text[start..].starts_with(['\\', '$']) && pair.quote.is_some());
        let is_other_thing = user.starts_with('+')
            || user.contains('/')
            || password.starts_with("//")
            || user == password
            || user.bytes().all(|byte| byte.is_ascii_digit()) && !user.is_empty();
        let secret_start = if password.is_empty() { user_start } else { user_start + user.len() + 1 };
        let secret =
            Value::bare(self.text, secret_start..user_start + pair.text.len() - usize::from(password.is_empty()));
        (!is_other_thing && secret.is_literal()).then_some(secret.span)
    }
}
