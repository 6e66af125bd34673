//! `retrolog completions` and `retrolog man`, both made from the command line's own definition.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, Exit, print};

/// Print a completion script for your shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog completions bash > ~/.local/share/bash-completion/completions/retrolog
  retrolog completions zsh > ~/.zfunc/_retrolog
  retrolog completions fish > ~/.config/fish/completions/retrolog.fish")]
pub(super) struct CompletionsArgs {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

pub(super) fn completions(args: &CompletionsArgs) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "retrolog", &mut script);
    print(&String::from_utf8(script)?).map(|()| Exit::Done)
}

/// Prints one page that holds every command.
pub(super) fn man() -> Result<Exit> {
    let program = Cli::command().disable_help_subcommand(true);
    let whole = Man::new(program.clone());
    let mut page = Vec::new();
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    writeln!(page, ".SH SYNOPSIS\n\\fBretrolog\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH DESCRIPTION")?;
    write_examples(&mut page, &program)?;
    whole.render_options_section(&mut page)?;
    for command in program.get_subcommands() {
        let name = format!("retrolog {}", command.get_name());
        writeln!(
            page,
            ".SH \"{}\"\n{}.\n.PP",
            name.to_uppercase(),
            escaped(&command.get_about().unwrap_or_default().to_string())
        )?;
        let part = Man::new(command.clone().bin_name(name).disable_help_flag(true));
        let mut sections = Vec::new();
        part.render_synopsis_section(&mut sections)?;
        part.render_options_section(&mut sections)?;
        let sections = String::from_utf8(sections)?.replace(".SH SYNOPSIS\n", "").replace(".SH OPTIONS\n", "");
        page.extend(sections.replace("\n.SH ", "\n.SS ").bytes());
        write_examples(&mut page, command)?;
    }
    print(&String::from_utf8(page)?).map(|()| Exit::Done)
}

/// The text after the help is laid out in columns, so it is not filled.
fn write_examples(page: &mut Vec<u8>, command: &clap::Command) -> Result<()> {
    if let Some(text) = command.get_after_help() {
        writeln!(page, ".PP\n.nf\n{}\n.fi", escaped(&text.to_string()))?;
    }
    Ok(())
}

fn escaped(text: &str) -> String {
    let line = |line: &str| format!("\\&{}", line.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq"));
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
