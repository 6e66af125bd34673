//! Tells from its line whether a name is defined, used or only spoken of, in any common language.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::literals::Literal;
use super::scanner::Strength;
use super::{manifests, sources};
use crate::base::text::pattern;

/// What stands before a name that is being defined, in the common languages.
static DEFINER: LazyLock<Regex> = pattern!(
    r"(?:(?-u:\b)(?i:fn|def|defp|defmodule|class|struct|enum|union|type|typedef|interface|trait|protocol|mod|module|const|static|let|var|val|let mut|static mut|fun|func|function\*?|record|object|namespace|macro_rules!|define|table|view|index|exists|column|alias) +|^func \(.*\) |def self\.|^ *(?:scope|attr_[a-z]+|has_many|has_one|belongs_to) :)$"
);
static LOCAL: LazyLock<Regex> = pattern!(r"^[ \t]+(?:let|let mut|const|var) +$");
static TYPE_DEFINER: LazyLock<Regex> =
    pattern!(r"(?-u:\b)(?:class|struct|enum|interface|trait|protocol|record|object|type|defmodule|function) +$");
/// Modifiers and types, which may stand before a field or method that has no keyword.
static MODIFIERS: LazyLock<Regex> =
    pattern!(r"^[ \t]*(?:[A-Za-z_][A-Za-z0-9_<>\[\]():,*&?]* +)*(?:self\.|this\.|[@#*&])?$");
static DECLARATOR: LazyLock<Regex> =
    pattern!(r"^(?:\??:[^:]| *:?=[^=>]|\(.*(?:\{|->)\s*$|\([^()]*\) *(?:\{|->)| +[\[\]*A-Za-z.0-9]+(?: +`.*)?$)");
static TYPED_DECLARATOR: LazyLock<Regex> = pattern!(r"^(?:\(|;| \{| =>)");
static PARSER: LazyLock<Regex> =
    pattern!(r"(?i-u)(?:argument|option|flag)\(|flags?(?:\(\))?\.\w+\(|\.on\(|long ?[(=]|== |case ");
static LAUNCHER: LazyLock<Regex> = pattern!(r#"(?i-u)run|exec|spawn|popen|command|cmd|\.args?\(|["'][a-z]+["'],"#);
static VARIANT: LazyLock<Regex> = pattern!(r"^(?:\(.*\)| \{.*\})?,\s*$| \{\s*$");
/// The line that opens a list of variants.
static ENUM: LazyLock<Regex> = pattern!(r"(?-u:\b)enum(?-u:\b)|^const \($");
/// The line that opens a block whose entries are declarations: a type, a table, or a group of constants.
static DECLARATIONS: LazyLock<Regex> = pattern!(
    r"^[^=(]*(?-u:\b)(?i:class|struct|enum|union|interface|trait|protocol|record|object|model|message|table|type)(?-u:\b) [^:=]|^(?:const|var) \($"
);
/// The line that opens the methods of a trait, which are named where that is declared.
static IMPLEMENTATION: LazyLock<Regex> = pattern!(r"^impl(?-u:\b).* for ");
/// A test's stand-in for a thing that is defined elsewhere.
static MOCK: LazyLock<Regex> = pattern!(r"^ *[:=] *(?:(?:vi|jest|mock|sinon)\.\w+|(?:Magic|Async)?Mock)[(<]");
static ASSIGNED: LazyLock<Regex> = pattern!(
    r#"^(?: *:[^=]+?)? *:?= *([^=>].*?)(?: as const|\.freeze)?(?:[;,]?(?:\s+(?://|#|/\*|--).*)?|;.*|"[,)].*)\s*$"#
);
/// What stands before the name of a variable that is read from the environment.
static ENVIRONMENT: LazyLock<Regex> = pattern!(
    r#"(?i-u)(?:\benv\??\.|(?:env(?:iron(?:ment)?)?(?:_?var(?:iable)?)?(?:(?:\.|::)(?:get|fetch|var|var_os))?!?)[(\[] *["'])$"#
);

/// After these words a name is being used.
const STATEMENTS: &str = "return if elif unless while for match switch case new await else import use using from impl in \
    of as is not and or throw raise yield assert puts print echo go defer extends implements";

/// How much of a line is looked at on each side of a name.
const REACH: usize = 300;
/// How many lines above a name its block may open.
const BLOCK_REACH: usize = 400;

/// A name in its line.
pub(super) struct Place<'a> {
    /// The file up to the name.
    above: &'a [u8],
    before: String,
    name: String,
    after: String,
    is_comment: bool,
    has_keywords: bool,
    /// Whether the line may set the variables of programs that it runs.
    runs_others: bool,
    /// Whether an indented `let` makes a local variable in this language, and not a field.
    has_local_lets: bool,
    /// Whether its file sets options, which are as often a tool's as the project's.
    is_setting: bool,
    /// Whether the line above makes a flag of it, as `#[arg(long)]` does.
    follows_attribute: bool,
}

impl<'a> Place<'a> {
    pub(super) fn new(file: &str, bytes: &'a [u8], name: Range<usize>) -> Self {
        let before = &bytes[name.start.saturating_sub(REACH)..name.start];
        let after = &bytes[name.end..bytes.len().min(name.end + REACH)];
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let above = before.rsplit(|byte| *byte == b'\n').nth(1).unwrap_or_default();
        let follows_attribute = above.trim_ascii().starts_with(b"#[") && memchr::memmem::find(above, b"long").is_some();
        let before = text(&before[memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)..]);
        let after = text(after[..memchr::memchr(b'\n', after).unwrap_or(after.len())].trim_ascii_end());
        let marks = sources::comment_marks(file);
        let opens_comment = |mark: &&str| {
            before.match_indices(mark).any(|(at, _)| {
                let (code, comment) = before.split_at(at);
                let is_in_text = code.matches('"').count() % 2 == 1;
                let is_closed = comment.contains("*/") || comment.contains("-->") || comment.starts_with("#{");
                (code.is_empty() || code.ends_with([' ', '\t'])) && !is_in_text && !is_closed
            })
        };
        let goes_on_block = marks.contains(&"/*") && before.trim_start().starts_with("* ");
        let is_comment = goes_on_block || marks.iter().any(opens_comment);
        let has_keywords = sources::is_among(sources::extension(file), "swift kt kts scala py rb ex exs gradle");
        let has_local_lets = sources::is_among(sources::extension(file), "rs js jsx mjs cjs ts tsx mts cts");
        // A secret that a workflow hands on is one that the project needs.
        let runs_others = sources::is_test(file) || (sources::is_workflow(file) && !after.contains("secrets."));
        Self {
            above: &bytes[..name.start],
            is_setting: sources::is_among(sources::extension(file), "toml ini cfg conf properties")
                && !manifests::lists_dependencies(file),
            has_keywords,
            runs_others,
            has_local_lets,
            before,
            name: text(&bytes[name]),
            after,
            is_comment,
            follows_attribute,
        }
    }

    fn is_quoted(&self, prefix: &str) -> bool {
        let before = self.before.strip_suffix(prefix).unwrap_or_default();
        before.ends_with(['"', '\'']) && self.after.starts_with(['"', '\''])
    }

    pub(super) fn as_word(&self, enough: Strength) -> Strength {
        match self.is_comment {
            true => Strength::Comment,
            false if enough != Strength::Definition || !self.is_definition() => Strength::Use,
            false if self.is_local() => Strength::Local,
            false if self.is_setting && self.name.contains(char::is_lowercase) => Strength::Key,
            false if self.is_entry() && !DECLARATIONS.is_match(&self.opener()) => Strength::Key,
            false if self.is_key() && self.is_entry() => Strength::Field,
            false if self.is_key() => Strength::Key,
            false => Strength::Definition,
        }
    }

    /// The line that opens the block around this one, going by their indents.
    fn opener(&self) -> String {
        let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let mut lines = self.above.rsplit(|byte| *byte == b'\n').take(BLOCK_REACH);
        let own = lines.next().map_or(0, indent);
        // A brace may have a line to itself.
        let opener = lines.find(|line| indent(line) < own && !matches!(line.trim_ascii(), b"" | b"{"));
        String::from_utf8_lossy(opener.unwrap_or_default().trim_ascii()).into_owned()
    }

    /// Whether it opens an indented line without a keyword, as a field does, but also an argument or an attribute.
    fn is_entry(&self) -> bool {
        let is_first = !self.before.is_empty() && self.before.trim().is_empty();
        is_first && self.name.contains(char::is_lowercase) && !self.after.starts_with('(')
    }

    pub(super) fn as_type(&self) -> Strength {
        match self.as_word(Strength::Use) {
            Strength::Use if TYPE_DEFINER.is_match(&self.before) && !self.is_imported_type() => Strength::Definition,
            strength => strength,
        }
    }

    /// As in `import { type Name }`, which may also give the name a line of its own.
    fn is_imported_type(&self) -> bool {
        let is_listed = self.before.ends_with("type ") && self.after.trim_start().starts_with([',', '}']);
        is_listed || (TYPE_DEFINER.is_match(&self.before) && self.before.contains("import"))
    }

    /// A name in capitals is a constant or a variable of the environment, however it is written.
    /// But tests and workflows also set the variables of the programs that they run.
    fn is_key(&self) -> bool {
        let is_label = self.before.trim().is_empty() && self.after.trim_start().starts_with([':', '?']);
        match self.name.contains(char::is_lowercase) {
            true => self.is_quoted("") || is_label,
            false => self.runs_others && (self.is_quoted("") || is_label || self.is_variable()),
        }
    }

    /// A variable inside a function shares its name with other things by chance. An inner function seldom does.
    fn is_local(&self) -> bool {
        let is_function = self.after.contains("=>") || self.after.contains("function") || self.after.ends_with('(');
        self.has_local_lets && LOCAL.is_match(&self.before) && self.name.contains(char::is_lowercase) && !is_function
    }

    fn is_variable(&self) -> bool {
        !self.name.contains(char::is_lowercase) && ["env.", "$", "${"].iter().any(|it| self.before.ends_with(it))
    }

    pub(super) fn reads_environment(&self) -> bool {
        !self.is_comment && ENVIRONMENT.is_match(&self.before)
    }

    /// Keys and environment variables have no definition but their use.
    fn is_definition(&self) -> bool {
        // In these languages a function needs a keyword, and `Name(…) {` is a call.
        let is_call = self.has_keywords && self.after.trim_start().starts_with(['(', '{']);
        // `name(() => {` and `name({` hand something to a function.
        let is_call =
            is_call || (self.before.trim().is_empty() && self.after.starts_with('(') && is_left_open(&self.after));
        let is_variant = self.before.trim().is_empty() && self.name.starts_with(char::is_uppercase);
        let is_variant = is_variant && VARIANT.find(&self.after).is_some_and(|found| found.start() == 0);
        let is_statement = self.before.split_whitespace().any(|word| sources::is_among(word, STATEMENTS));
        let has_type =
            self.before.ends_with(' ') && self.before.trim_end().ends_with(|c| !matches!(c, ':' | ',' | ')'));
        let declares = DECLARATOR.is_match(&self.after) || (has_type && TYPED_DECLARATOR.is_match(&self.after));
        let is_annotation = self.before.ends_with('@') && self.after.starts_with('(');
        if is_annotation || self.is_imported_type() || MOCK.is_match(&self.after) || self.is_override() {
            return false;
        } else if is_variant {
            return ENUM.is_match(&self.opener());
        }
        self.is_quoted("")
            || self.is_variable()
            || DEFINER.is_match(&self.before)
            || (declares && !is_call && !is_statement && MODIFIERS.is_match(&self.before))
    }

    /// Whether it fills in a method that a base class or a trait names, which may be a library's.
    fn is_override(&self) -> bool {
        self.before.split_whitespace().any(|word| word == "override")
            || (self.before.ends_with("fn ") && IMPLEMENTATION.is_match(&self.opener()))
    }

    /// A flag is the project's own where it is spelled out by itself, unless it is being passed to a program.
    pub(super) fn as_flag(&self) -> Option<Strength> {
        let is_dashed = self.before.ends_with("--") && !self.after.starts_with('-');
        let is_field = self.after.starts_with(": ") && MODIFIERS.is_match(&self.before);
        if self.is_comment || !(is_dashed || is_field || self.is_quoted("")) {
            return (self.is_comment && is_dashed).then_some(Strength::Comment);
        }
        let is_declared = if is_dashed {
            let is_arm = self.before.trim().len() <= 5 && self.after.trim_start().starts_with([')', '=', '|']);
            PARSER.is_match(&self.before) || is_arm || (self.is_quoted("--") && !LAUNCHER.is_match(&self.before))
        } else {
            PARSER.is_match(&self.before) || (is_field && self.follows_attribute)
        };
        Some(if is_declared { Strength::Definition } else { Strength::Use })
    }

    /// `Some(None)` for an assignment of something other than a literal.
    pub(super) fn assigned(&self) -> Option<Option<Literal>> {
        if self.before.trim_start().starts_with("#define") {
            return Some(Literal::parse(self.after.split("//").next()?.split("/*").next()?));
        }
        let value = ASSIGNED.captures(&self.after).filter(|_| !self.is_comment)?;
        let is_statement = MODIFIERS.is_match(&self.before) || self.before.ends_with("PRAGMA ");
        is_statement.then(|| Literal::parse(&value[1]))
    }
}

fn is_left_open(code: &str) -> bool {
    code.matches('(').count() > code.matches(')').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place<'a>(line: &'a str, name: &str) -> Place<'a> {
        let at = line.find(name).unwrap();
        Place::new("a.c", line.as_bytes(), at..at + name.len())
    }

    #[test]
    fn definitions_are_told_from_uses() {
        let is_definition = |line: &&str| place(line, "NAME").as_word(Strength::Definition) == Strength::Definition;
        let definitions = [
            "func (s *Store) NAME(id int) {",
            "    public async Task<int> NAME(int id)",
            "    private int NAME;",
            "NAME() { echo; }",
            "    self.NAME = 1",
            "enum Kind {\n    NAME(Entity),",
            "public enum Kind\n{\n    First,\n    NAME,",
            "class Shop {\n  NAME(id) {",
            "key = process.env.NAME",
            "import { a } from 'a'\nexport enum Kind {\n  First,\n  NAME,",
        ];
        assert_eq!(definitions.into_iter().find(|line| !is_definition(line)), None);
        let uses = [
            "#if NAME",
            "    return NAME(1);",
            "fn a(b: &mut NAME) {",
            "    NAME(1);",
            "using NAME;",
            "import type {\n  First as Other,\n  NAME,",
            "from a.b import (\n    NAME,",
            "use shop::a::{\n    NAME,",
            "export {\n  NAME,",
            "import L, { type NAME } from 'maps'",
            "import type NAME from 'maps'",
            "  type NAME,",
            "const NAME = vi.fn()",
            "NAME = MagicMock()",
            "    @NAME(\"id\") Long id) {",
            "// fn NAME() {",
        ];
        assert_eq!(uses.into_iter().find(is_definition), None);
    }

    #[test]
    fn a_librarys_name_is_not_defined_by_the_way_that_it_is_used() {
        let strength = |file, source: &str| {
            let at = source.to_lowercase().find("thename").unwrap();
            Place::new(file, source.as_bytes(), at..at + "thename".len()).as_word(Strength::Definition)
        };
        let cases = [
            ("a.ts", "function a() {\n  theName(() => {", Strength::Use),
            ("a.ts", "theName({", Strength::Use),
            ("a.rs", "spawn((\n    TheName {", Strength::Use),
            ("a.rs", "let all = [\n    TheName(1),", Strength::Use),
            ("a.rs", "impl Iterator for Shop {\n    fn theName(&self) {", Strength::Use),
            ("a.kt", "    override fun theName() {", Strength::Use),
            ("a.tsx", "<Menu\n  theName={close}", Strength::Key),
            ("a.py", "connect(\n    theName=3,", Strength::Key),
            ("a.ts", "const options = {\n  theName: 3,", Strength::Key),
            ("a.toml", "theName = true", Strength::Key),
            ("a.ts", "export interface Order {\n  theName: string", Strength::Field),
            ("a.py", "class Order(Base):\n    theName = Column()", Strength::Definition),
            ("a.go", "type Order struct {\n\tTheName string", Strength::Definition),
            ("a.rs", "impl Shop {\n    fn theName(&self) {", Strength::Definition),
        ];
        for (file, source, expected) in cases {
            assert_eq!(strength(file, source), expected, "{source}");
        }
    }

    #[test]
    fn the_environment_is_read_in_many_ways() {
        let reads = |line: &&str| place(line, "NAME").reads_environment();
        let reading = [
            "process.env.NAME",
            "os.environ.get('NAME')",
            "os.Getenv(\"NAME\")",
            "env::var(\"NAME\")",
            "ENV['NAME']",
            "Environment.GetEnvironmentVariable(\"NAME\")",
        ];
        assert_eq!(reading.into_iter().find(|line| !reads(line)), None);
        assert_eq!(["config.NAME", "get(\"NAME\")", "// process.env.NAME"].into_iter().find(reads), None);
    }

    #[test]
    fn a_flag_that_is_passed_on_is_not_declared() {
        let strength = |line| place(line, "fast").as_flag();
        for line in
            ["argv.includes('--fast')", "  --fast)", "#[arg(long)]\n    fast: bool,", "flag.Bool(\"fast\", false)"]
        {
            assert_eq!(strength(line), Some(Strength::Definition), "{line}");
        }
        for line in ["make --fast", "spawn('git', ['--fast'])", "    fast: bool,"] {
            assert_eq!(strength(line), Some(Strength::Use), "{line}");
        }
    }
}
