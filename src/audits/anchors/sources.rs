//! What a file's name says about it: source, document, dependency or test.

/// Other people's code. That it was once committed proves nothing about this project.
const VENDORED: &str = "node_modules vendor vendored third_party third-party bower_components site-packages \
    .venv venv Pods __pycache__ .yarn .git";

const TESTS: &str = "test tests __tests__ spec specs testdata fixtures __fixtures__ __mocks__";

/// Documents and records, which go on naming what the code has dropped.
const PROSE_AND_DATA: &str = "md mdx mdc markdown txt rst adoc org tex log csv tsv jsonl ndjson lock sum snap map \
    patch diff svg";

const BINARY: &str = "png jpg jpeg gif webp ico icns bmp pdf zip gz tgz tar jar wasm so dylib dll exe bin ttf otf \
    woff woff2 mp3 mp4 ogg wav db sqlite parquet npy pkl pyc class beam xlsx docx pptx";

const PROGRAMS: &str = "rs py pyi pyx rb erb rake gemspec js jsx mjs cjs ts tsx mts cts vue svelte astro go java kt kts \
    scala swift c h cc cpp cxx hpp mm cs csproj sln fs php pl pm lua ex exs heex erl hrl hs ml clj cljs dart zig nim \
    jl sh bash zsh fish ps1 bat";

const OTHER_SOURCE: &str = "sql prisma graphql gql proto html htm hbs ejs j2 css scss sass less json jsonc json5 \
    yaml yml toml ini cfg conf xml plist gradle properties tf tfvars nix cmake mk ron wgsl glsl gd tscn ipynb sol";

/// Whether a word is in a list that is written with spaces between its words.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    !word.is_empty()
        && list.match_indices(word).any(|(at, _)| {
            let bytes = list.as_bytes();
            (at == 0 || bytes[at - 1] == b' ') && bytes.get(at + word.len()).is_none_or(|after| *after == b' ')
        })
        && !word.contains(' ')
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Empty for a name without one, such as a dotfile's.
pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, extension)| extension)
}

pub(super) fn without_extension(path: &str) -> &str {
    match extension(path) {
        "" => path,
        extension => &path[..path.len() - extension.len() - 1],
    }
}

pub(crate) fn is_known_extension(extension: &str) -> bool {
    [PROGRAMS, OTHER_SOURCE, PROSE_AND_DATA, BINARY].iter().any(|list| is_among(extension, list))
}

/// Whether it is written in a programming language, and so by hand rather than by a run.
pub(super) fn is_program(path: &str) -> bool {
    is_among(extension(path), PROGRAMS)
}

pub(super) fn is_agents_own(path: &str) -> bool {
    path.split('/').any(|part| is_among(part, ".claude .agents .codex .cursor .gemini"))
}

/// Whether it lists commands that build or run the project.
pub(super) fn runs_commands(path: &str) -> bool {
    is_among(file_name(path), "package.json Makefile justfile Justfile") || is_workflow(path)
}

pub(super) fn is_workflow(path: &str) -> bool {
    path.starts_with(".github/workflows/")
}

/// Whether a package manager put it there. Code under `vendor/` is the project's own choice, and may be named.
pub(super) fn is_installed(path: &str) -> bool {
    path.split('/').any(|part| is_among(part, VENDORED) && !is_among(part, "vendor vendored third_party third-party"))
}

pub(crate) fn is_vendored(path: &str) -> bool {
    path.split('/').any(|part| is_among(part, VENDORED))
}

pub(crate) fn is_test(path: &str) -> bool {
    path.split('/').any(|part| is_among(part, TESTS))
        || (path.contains('.') && file_name(path).split(['.', '_']).any(|word| is_among(word, "test tests spec")))
}

/// Whether it may only repeat a definition that stands elsewhere, as a test, a migration or a backup does.
pub(super) fn is_echo(path: &str) -> bool {
    is_test(path) || is_migration(path) || is_backup(path)
}

/// Whether it lies in a top folder such as `app_backup` or `_archive`. Further down, such a name is a feature's.
pub(super) fn is_backup(path: &str) -> bool {
    let top = path.split_once('/').map_or("", |(top, _)| top);
    top.split(['_', '-', '.']).any(|word| is_among(word, "backup backups bak old archive archived"))
}

pub(super) fn is_migration(path: &str) -> bool {
    path.split('/').any(|part| is_among(part, "migrations Migrations migrate"))
}

/// Whether a name in this file shows that the project has it.
pub(super) fn is_code(path: &str) -> bool {
    let (name, extension) = (file_name(path), extension(path).to_ascii_lowercase());
    let is_coverage_report = path.starts_with("coverage/") && is_among(&extension, "html js css json");
    let is_generated = name.contains(".min.") || name.contains("-lock.") || is_coverage_report;
    let is_record = is_among(&extension, PROSE_AND_DATA) && name != "CMakeLists.txt";
    let is_document = is_among(name, "README CHANGELOG CHANGES NEWS TODO LICENSE .retrolog.toml");
    !(is_generated || is_record || is_document || is_among(&extension, BINARY) || is_vendored(path))
}

/// Whether `NAME=value` in this file sets the environment, which any caller may set otherwise.
pub(super) fn sets_environment(path: &str) -> bool {
    let name = file_name(path);
    is_among(extension(path), "sh bash zsh ps1 bat yml yaml env mk service")
        || extension(path).is_empty()
        || name.starts_with(".env")
        || name.starts_with("Dockerfile")
}

/// What opens a comment in this file.
pub(super) fn comment_marks(path: &str) -> &'static [&'static str] {
    match extension(path) {
        "" | "py" | "pyi" | "rb" | "rake" | "sh" | "bash" | "zsh" | "yml" | "yaml" | "toml" | "ex" | "exs" | "pl"
        | "nix" | "tf" | "mk" | "cmake" | "ps1" | "gd" | "jl" | "conf" | "cfg" | "ini" => &["#"],
        "sql" | "lua" | "hs" => &["--"],
        "erl" | "hrl" => &["%"],
        "clj" | "cljs" | "el" | "lisp" => &[";"],
        "json" => &[],
        _ => &["//", "/*", "<!--"],
    }
}
