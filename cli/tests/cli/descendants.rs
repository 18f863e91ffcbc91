//! Nothing that a kernel or a program starts outlives the run.

use std::fs::{self, File};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{PAYOFF, Project, chain, wait_until};

/// Starts a daemon, which holds a shared lock on the project's `lock` for as long as it lives.
fn daemon(project: &Project) -> String {
    project.write("lock", "");
    let [lock, started] = ["lock", "started"].map(|name| project.path(name).display().to_string());
    format!(
        r#"#include <fcntl.h>
        #include <sys/file.h>
        #include <unistd.h>
        static void start_daemon(int hangs) {{
          int lock = open("{lock}", O_RDONLY), ready[2];
          if (flock(lock, LOCK_SH) || pipe(ready)) _exit(1);
          if (!fork()) {{ setsid(); close(ready[1]); execl("/bin/sleep", "sleep", "300", (char *)0); }}
          close(ready[1]);
          read(ready[0], &lock, 1);
          creat("{started}", 0600);
          if (hangs) sleep(300);
        }}"#
    )
}

fn kernel(hangs: bool) -> Project {
    let project = Project::new();
    let starting = format!(
        "{}\nlong kernel(long n) {{ static long calls; if (!calls++) start_daemon({}); return n; }}",
        daemon(&project),
        u8::from(hangs)
    );
    project.duel_in_c(&chain("100"), &starting, "params = { n = 1 }\ntimeout_seconds = 600", "");
    project
}

fn program(hangs: bool) -> Project {
    let project = Project::new();
    let main =
        format!("{}\nint main(void) {{ if (HEAD) start_daemon({}); }}", daemon(&project), u8::from(hangs));
    project.write("main.c", main).write(
        "sweep.toml",
        r#"name = "whole"
        variant = [{ name = "base", flags = ["-DHEAD=0"] }, { name = "head", flags = ["-DHEAD=1"] }]
        program = [{ name = "p", sources = ["main.c"], timeout_seconds = 600 }]"#,
    );
    project
}

fn wait_until_all_are_gone(project: &Project) {
    let lock = File::open(project.path("lock")).unwrap();
    wait_until("the daemons are gone", || lock.try_lock().is_ok());
}

#[test]
fn a_daemon_ends_with_its_run() {
    for project in [kernel(false), program(false)] {
        project.run(0, &["--budget", "1ms"]);
        fs::metadata(project.path("started")).unwrap();
        wait_until_all_are_gone(&project);
    }
}

#[test]
fn a_daemon_ends_when_payoff_is_interrupted_or_killed() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        for project in [kernel(true), program(true)] {
            let mut command = project.command(PAYOFF);
            let mut run = command
                .args(["run", "sweep.toml"])
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            wait_until("the daemon has started", || project.path("started").exists());
            kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
            run.wait().unwrap();
            wait_until_all_are_gone(&project);
        }
    }
}
