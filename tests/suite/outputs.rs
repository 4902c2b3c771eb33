//! Writing an output never loses data.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::released::released;

#[test]
fn an_output_through_an_open_descriptor_is_appended() {
    let sandbox = released();
    let winner = sandbox.run("export winner.json");
    symlink("/dev/stdout", sandbox.path("link")).unwrap();
    for ending in ["/dev/stdout >>", "link >>", "/dev/fd/3 3>>", "/dev/stderr 2>>"] {
        sandbox.write("log", "before\n");
        let script = format!("\"$0\" export winner.json --out {ending} log; echo after >> log");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ccf-search")]);
        assert!(shell.current_dir(sandbox.path(".")).output().unwrap().status.success());
        let log = sandbox.read("log");
        assert!(
            log.starts_with(&format!("before\n{winner}")) && log.ends_with("\nafter\n"),
            "{log}"
        );
    }
    // The command's own result follows the file, and does not overwrite it.
    let log = fs::File::create(sandbox.path("log")).unwrap();
    sandbox.command("export winner.json --out /dev/stdout --json").stdout(log).output().unwrap();
    assert!(sandbox.read("log").strip_prefix(&winner).unwrap().contains("/dev/stdout"));
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let sandbox = released();
    for mode in [0o600, 0o664, 0o755] {
        sandbox.write("w.json", "old");
        fs::set_permissions(sandbox.path("w.json"), fs::Permissions::from_mode(mode)).unwrap();
        sandbox.run("export winner.json --out w.json");
        assert!(sandbox.read("w.json").contains("expression"));
        assert_eq!(
            fs::metadata(sandbox.path("w.json")).unwrap().permissions().mode() & 0o777,
            mode
        );
    }
}

#[test]
fn another_kind_of_file_is_not_replaced() {
    let sandbox = released();
    let table = sandbox.read("train.csv");
    sandbox.write("rows.txt", &table);
    symlink("train.csv", sandbox.path("link.json")).unwrap();
    for command in [
        "export winner.json",
        "export winner.json --format python",
        "report runs/gp",
        "fit --dataset iris",
        "margins --dataset iris --positive setosa",
    ] {
        for out in ["train.csv", "rows.txt", "link.json", "BOOK.XLSX"] {
            sandbox.refuses(&format!("{command} --out {out}"), "another kind of file");
        }
    }
    sandbox.refuses("gp --dataset iris --trace train.csv", "ends in .jsonl");
    sandbox
        .refuses("predict --model models/stock.json --dataset new.csv --out winner.json", ".csv");
    assert_eq!([sandbox.read("train.csv"), sandbox.read("rows.txt")], [table.clone(), table]);
    for _ in 0..2 {
        sandbox.run("export winner.json --out notes.txt");
    }
}

#[test]
fn a_file_of_a_run_is_not_replaced() {
    let sandbox = released();
    symlink("runs/gp/winner.json", sandbox.path("link.json")).unwrap();
    for out in [
        "runs/gp/settings.json",
        "runs/gp/trials/final.json",
        "runs/unfinished/summary.json",
        "runs/unfinished/trials/../trials/repeat-0-fold-0.json",
        "link.json",
    ] {
        sandbox.refuses(&format!("export winner.json --out {out}"), "belongs to the run");
    }
    sandbox.refuses("gp --dataset iris --out runs/gp/trials/new", "belongs to the run");
    sandbox.run("export winner.json --out runs/gp/mine.json");
    // Another program's settings do not make a run.
    sandbox.write("settings.json", "{}");
    sandbox.run("export runs/gp --out winner.json");
}

#[test]
fn a_model_can_be_trained_further_in_place() {
    let sandbox = released();
    let further = "fit --dataset new.csv --model models/stock.json --out";
    sandbox.run(&format!("{further} beside.json"));
    sandbox.run(&format!("{further} models/stock.json"));
    assert_eq!(sandbox.read("models/stock.json"), sandbox.read("beside.json"));
}
