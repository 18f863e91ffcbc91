use payoff_model::arch::Arch;
use payoff_model::evidence::{Hardware, Method};
use payoff_model::fleet::AgentDescription;
use payoff_model::target::Target;
use payoff_testkit::ReportBuilder;
use payoff_testkit::agents::{board, builder};

use super::*;

fn plan(target: Target) -> Plan {
    let mut plan = ReportBuilder::new(1).at(1, None).plan();
    plan.sweep.targets = vec![target];
    plan
}

fn named(name: &str) -> Target {
    Target::named(name, Arch::X86_64).unwrap()
}

fn riscv(hardware: Hardware) -> Target {
    Target::new("board", Arch::Riscv64, Method::Timed(hardware))
}

fn fleet(descriptions: &[AgentDescription]) -> Vec<Arc<Agent>> {
    let join = |(id, description): (i64, &AgentDescription)| {
        let abilities = description.abilities().into_iter().chain([Ability::Machine.of(id)]).collect();
        Arc::new(Agent {
            id,
            session: id.to_string(),
            shared: true,
            description: description.clone(),
            abilities,
        })
    };
    (0..).zip(descriptions).map(join).collect()
}

/// The sweep is bound while the agents `first` are there. Returns who of `now` may build and who may run, or why nobody.
fn routed(plan: &Plan, first: &[AgentDescription], now: &[AgentDescription]) -> [String; 2] {
    let mut sweep = RunningSweep { id: 1, owner: None, builder: None, bindings: Bindings::default() };
    sweep.bindings = Routing { sweep: &sweep, plan, fleet: &fleet(first) }.new_bindings().unwrap_or_default();
    let routing = Routing { sweep: &sweep, plan, fleet: &fleet(now) };
    let takers = |needs: Vec<String>| {
        let able = routing.fleet.iter().filter(|agent| covers(&agent.abilities, &needs));
        Vec::from_iter(able.map(|agent| agent.description.name.as_str())).join(" ")
    };
    [(routing.build_needs(), JobKind::Build), (routing.run_needs(0), JobKind::Run { target: 0 })]
        .map(|(needs, kind)| needs.map(takers).or(routing.obstacle(kind, &[])).unwrap())
}

#[test]
fn a_run_goes_only_where_its_evidence_can_be_had() {
    let mut emulated = board("sifive-x280");
    emulated.machine.emulated = true;
    let agents =
        [builder("clang-22"), board("sifive-u74"), board("spacemit-x60"), board("spacemit-x60"), emulated];
    let core = |name: &str| riscv(Hardware { core: Some(name.into()), ..Hardware::default() });
    for (target, expected) in [
        (named("rvv-256"), "clang-22"),
        (named("neoverse-v2"), "clang-22"),
        (riscv(Hardware::default()), "spacemit-x60 spacemit-x60"),
        (core("sifive-u74"), "sifive-u74"),
        (
            core("sifive-x280"),
            "target `board`: no agent that is real riscv64 hardware has the core `sifive-x280`",
        ),
        (named("native"), "target `native`: no agent is real x86_64 hardware"),
        (
            Target { labels: vec!["lab".into()], ..named("neon") },
            "target `neon`: no agent that has qemu-aarch64 and clang has the label `lab`",
        ),
    ] {
        assert_eq!(routed(&plan(target), &agents, &agents)[1], expected);
    }
}

#[test]
fn a_sweep_keeps_to_the_compilers_and_the_core_that_it_began_with() {
    let (first, now) =
        ([builder("clang-22"), board("sifive-u74")], [builder("clang-19"), board("spacemit-x60")]);
    assert_eq!(
        routed(&plan(riscv(Hardware::default())), &first, &now),
        [
            "builds: no builder has the compilers that this sweep began with",
            "target `board`: it began on sifive-u74, and no agent has that core now"
        ]
    );
}

#[test]
fn an_agent_gets_no_job_with_a_feature_that_it_does_not_list() {
    let mut old = AgentDescription { name: "old".into(), ..builder("clang-22") };
    old.software.understands.retain(|feature| feature != "pgo");
    let (plain, both) = (plan(named("neon")), [old, builder("clang-22")]);
    let mut guided = plain.clone();
    guided.sweep.pgo = true;
    assert_eq!(routed(&plain, &both, &both), ["old clang-22", "old clang-22"]);
    assert_eq!(routed(&guided, &both, &both), ["clang-22", "old clang-22"]);
    assert_eq!(
        routed(&guided, &both[..1], &both[..1])[0],
        "builds: no builder is new enough to understand `pgo`"
    );
}
