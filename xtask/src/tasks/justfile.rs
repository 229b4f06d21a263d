//! The justfile: one recipe for each task.

use clap::CommandFactory;

use super::cli::Task;

const HEAD: &str = "# Generated from xtask by cargo dev generate. Each recipe works without just.

# List the recipes
default:
    @just --list
";

pub fn render() -> String {
    let mut text = HEAD.to_owned();
    for task in Task::command().get_subcommands() {
        let (name, about) = (task.get_name(), task.get_about().map(ToString::to_string).unwrap_or_default());
        // People run `just test` again and again, and a kept cluster starts the next run in seconds.
        let (preset, note) = if name == "test" { (" --keep", ", and keep the cluster") } else { ("", "") };
        let has_arguments = task.get_arguments().next().is_some();
        let (parameters, arguments) = if has_arguments { (" *arguments", " {{ arguments }}") } else { ("", "") };
        text += &format!("\n# {about}{note}\n{name}{parameters}:\n    cargo dev {name}{preset}{arguments}\n");
    }
    text
}
