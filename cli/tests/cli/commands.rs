use crate::support::{PAYOFF, Project, Ran, assert_contains, column};

#[test]
fn init_writes_a_sweep_that_runs_and_never_overwrites() {
    let project = Project::new();
    project.payoff(&["init", "first"]).exits(0);
    assert_eq!(
        column(&project.payoff(&["run", "first/sweep.toml", "--format", "json"]).exits(0).json(), "verdict")
            [2],
        "faster"
    );
    assert_contains(&project.payoff(&["init"]).exits(2).stderr, "driver.c already exists");
    assert!(!project.path("sweep.toml").exists());
}

#[test]
fn doctor_names_the_command_that_mends_each_lack() {
    let project = Project::new();
    let healthy = project.payoff(&["doctor"]).exits(0).stdout;
    assert!(!healthy.contains("apt-get"), "{healthy}");
    assert_contains(&project.payoff(&["install-qemu"]).exits(0).stdout, "This machine has a QEMU");
    let bare = Ran::from(
        project.command_in("bare", PAYOFF).arg("doctor").env("PATH", "/nonexistent").output().unwrap(),
    )
    .exits(1);
    assert_contains(&bare.stdout, "To mend clang: sudo apt-get install clang-22");
    assert_contains(
        &bare.stdout,
        "To mend counted riscv64: sudo apt-get install clang-22 && payoff install-qemu",
    );
}

#[test]
fn show_says_when_there_is_nothing_to_show() {
    let project = Project::new();
    assert_contains(&project.payoff(&["show", "latest"]).exits(2).stderr, "no sweep has been recorded yet");
    project.payoff(&["token", "create", "--role", "read"]).exits(0);
    assert_contains(&project.payoff(&["show", "latest"]).exits(2).stderr, "no sweep has been recorded yet");
    assert_contains(&project.payoff(&["show", "7"]).exits(2).stderr, "there is no sweep 7");
    assert_eq!(project.payoff(&["list", "--format", "json"]).exits(0).stdout, "[]\n");
}

#[test]
fn completions_load_into_bash() {
    let completing = format!(
        "source <({PAYOFF} completions bash); COMP_WORDS=(payoff cal) COMP_CWORD=1; _payoff payoff cal payoff; echo $COMPREPLY"
    );
    assert_eq!(Project::new().shell(&completing).stdout, "calibrate\n");
}

#[test]
fn a_share_without_its_percent_sign_is_refused() {
    assert_contains(
        &Project::new().payoff(&["run", "sweep.toml", "--precision", "0.5"]).exits(2).stderr,
        "such as 0.5%",
    );
}
