//! Signals, kills, failed writes, rival processes, damage and time limits.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use ccf_search::random::Seed;
use rand::RngExt;

use crate::runs::{SMALL, TINY, column, unnamed};
use crate::support::Sandbox;

const ENDLESS: &str = "--budget 1000000000000";

/// A process that has begun to search. It is killed when this is dropped.
struct Running(Child, BufReader<ChildStderr>);

impl Running {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(arguments);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(child.stderr.take().unwrap());
        assert!((&mut notes).lines().any(|line| line.unwrap().contains("searches to do")));
        Self(child, notes)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_run_killed_at_several_moments_resumes_to_the_same_result() {
    let sandbox = Sandbox::new();
    let search = format!("gp {SMALL} --budget 300 --repeats 4");
    let unbroken = sandbox.json(&format!("{search} --out unbroken --trace unbroken.jsonl"));
    let finished = || {
        let files = fs::read_dir(sandbox.path("r/trials")).into_iter().flatten().flatten();
        files.filter(|file| file.path().extension().is_some_and(|end| end == "json")).count()
    };
    let mut arguments = format!("{search} --out r --trace r.jsonl --threads 1");
    for more in [0, 1, 1] {
        let moment = finished() + more;
        let mut running = Running::start(&sandbox, &arguments);
        while finished() < moment && running.0.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(1));
        }
        running.0.kill().unwrap();
        assert_eq!(running.0.wait().unwrap().signal(), Some(9));
        assert!((moment..13).contains(&finished()) && !sandbox.path("r/summary.json").exists());
        arguments = "resume r --threads 1".into();
    }
    assert_eq!(unnamed(sandbox.json("resume r")), unnamed(unbroken));
    assert!(sandbox.read("r.jsonl") == sandbox.read("unbroken.jsonl"));
}

#[test]
fn a_signal_stops_a_run_and_says_how_to_resume() {
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        let mut running =
            Running::start(&sandbox, &format!("nmcs {TINY} {ENDLESS} --out 'my run'"));
        let kill = format!("kill -s {signal} {}", running.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let mut notes = String::new();
        running.1.read_to_string(&mut notes).unwrap();
        assert_eq!(running.0.wait().unwrap().code(), Some(130));
        assert!(notes.contains("ccf-search resume 'my run'"), "{notes}");
        // A search that was cut short must not pass for finished.
        assert_eq!(sandbox.json("runs .")["runs"][0]["finished_searches"], 0);
        sandbox.refuses("export 'my run'", "not finished");
    }
}

#[test]
fn a_second_process_cannot_touch_a_run() {
    let sandbox = Sandbox::new();
    let running = Running::start(&sandbox, &format!("nmcs {TINY} {ENDLESS} --threads 1 --out r"));
    let settings = sandbox.read("r/settings.json");
    sandbox.refuses("resume r", "in use");
    sandbox.refuses(&format!("gp {TINY} --out r"), "already holds a run");
    assert_eq!(sandbox.json("runs .")["runs"][0]["state"], "running");
    drop(running);
    assert_eq!(sandbox.json("runs .")["runs"][0]["state"], "unfinished");
    assert_eq!(sandbox.read("r/settings.json"), settings);
}

#[test]
fn a_run_whose_writes_failed_resumes_to_the_same_result() {
    let sandbox = Sandbox::new();
    let search = format!("nmcs {TINY} --budget 2000");
    // Files of over 20 blocks cannot be written, as on a full disk. The table's copy is smaller.
    let script =
        format!("trap '' XFSZ; ulimit -f 20; exec \"$0\" {search} --out r --trace r.jsonl");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_ccf-search")]).current_dir(sandbox.path("."));
    let output = shell.output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{notes}");
    assert!(notes.contains("cannot write") && notes.contains("ccf-search resume r"), "{notes}");
    assert_eq!(unnamed(sandbox.json("resume r")), unnamed(sandbox.json(&search)));
    assert_eq!(sandbox.read("r.jsonl").lines().count(), 3 * 2000);
}

#[test]
fn damage_is_refused_or_repaired_and_never_changes_a_result() {
    let sandbox = Sandbox::new();
    let whole = sandbox.json(&format!("nmcs {TINY} --budget 20 --out runs/r"));
    let mut rng = Seed(0).rng();
    let trial = "trials/repeat-0-fold-1.json";
    for file in ["settings.json", "table.bin", trial, "summary.json", "winner.json"] {
        let path = sandbox.path("runs/r").join(file);
        let original = fs::read(&path).unwrap();
        for round in 0..12 {
            let mut bytes = original.clone();
            let place = rng.random_range(0..bytes.len() - 2);
            match round % 3 {
                0 => bytes.truncate(place),
                1 => bytes[place] = rng.random(),
                _ => (bytes[place..].iter_mut().filter(|byte| byte.is_ascii_digit()).take(3))
                    .for_each(|digit| *digit = rng.random_range(b'0'..=b'9')),
            }
            fs::write(&path, bytes).unwrap();
            for command in ["runs", "compare", "export", "resume runs/r --json"] {
                let output = sandbox.command(command).output().unwrap();
                assert!(matches!(output.status.code(), Some(0 | 2)), "{file}: {output:?}");
                if output.status.success() && command.starts_with("resume") {
                    assert_eq!(serde_json::from_slice(&output.stdout).ok().as_ref(), Some(&whole));
                }
            }
        }
        fs::write(&path, original).unwrap();
    }
    fs::copy(sandbox.path("runs/r/trials/final.json"), sandbox.path("runs/r").join(trial)).unwrap();
    sandbox.refuses("resume runs/r", "delete that file");
    fs::remove_file(sandbox.path("runs/r").join(trial)).unwrap();
    assert_eq!(sandbox.json("resume runs/r"), whole);
}

#[test]
fn a_time_limit_ends_an_endless_run_with_a_result_for_every_trial() {
    let sandbox = Sandbox::new();
    for limit in ["1ms", "1s"] {
        let flags = format!("{ENDLESS} --time-limit {limit} --trace trace.jsonl");
        let summary = sandbox.json(&format!("nmcs {SMALL} {flags}"));
        let mut evaluations = column(&summary, "/evaluations");
        evaluations.push(summary["evaluations"].as_f64().unwrap());
        assert!(evaluations.len() == 4 && evaluations.iter().all(|&made| made >= 1.0));
        let traced = sandbox.read("trace.jsonl").lines().count();
        assert_eq!(traced as f64, evaluations.iter().sum::<f64>());
    }
}

#[test]
fn a_resumed_run_keeps_its_time_limit() {
    let sandbox = Sandbox::new();
    drop(Running::start(&sandbox, &format!("gp {TINY} {ENDLESS} --time-limit 1s --out r")));
    assert_eq!(column(&sandbox.json("resume r"), "/score").len(), 2);
}

/// `.ci/slurm-test` does the like on a real cluster.
#[test]
fn the_scripts_for_slurm_give_the_local_result() {
    let sandbox = Sandbox::new();
    sandbox.write("sbatch", "#!/bin/sh\necho \"$@\" >> submitted\necho '7;west'\necho Thanks\n");
    fs::set_permissions(sandbox.path("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let search = format!("gp {TINY} --budget 30");
    let options = "--sbatch='--quiet -Q --qui -HQ -JQ --clusters=east,west' --sbatch -t5";
    let mut submit = sandbox.command(&format!("{search} --out \"it's $x\" --slurm 2 {options}"));
    let output = submit.env("PATH", sandbox.path(".")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("squeue --clusters west --jobs 7,7"));
    let submitted = sandbox.read("submitted");
    assert!(
        submitted.contains("append -H -JQ --clusters=east,west -t5 --parsable --array=0-1"),
        "{submitted}"
    );
    assert!(
        submitted.contains("-t5 --parsable --dependency=afterany:7 --clusters=west "),
        "{submitted}"
    );

    let job = |script: &str, task: &str| {
        let mut shell = Command::new("sh");
        shell.arg(sandbox.path("it's $x/slurm").join(script)).env("SLURM_ARRAY_TASK_ID", task);
        shell.output().unwrap().status.code().unwrap()
    };
    assert_eq!([job("task.sh", "1"), job("merge.sh", "")], [0, 2]);
    assert_eq!([job("task.sh", "0"), job("merge.sh", "")], [0, 0]);
    let merged = sandbox.read("it's $x/summary.json").parse().unwrap();
    assert_eq!(unnamed(merged), unnamed(sandbox.json(&search)));
}
