//! What all commands share: usage errors, help and closed pipes.

use std::process::Stdio;

use crate::support::Sandbox;

#[test]
fn completions_name_the_flags() {
    assert!(Sandbox::new().run("completions bash").contains("--threads"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command("completions zsh");
    let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[test]
fn bad_usage_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("completions bash --threads 0", "--threads");
    sandbox.refuses("completion bash", "completions");
}

#[test]
fn each_command_s_help_opens_with_its_line_in_the_list() {
    let sandbox = Sandbox::new();
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let list = words(&sandbox.run("--help"));
    for command in ["nmcs", "score", "fit", "predict", "stream", "report", "inspect", "margins"] {
        let help = sandbox.run(&format!("{command} --help"));
        let opening = words(help.split("\n\n").next().unwrap());
        assert!(list.contains(&format!("{command} {opening}")), "{command}: {opening}");
    }
}
