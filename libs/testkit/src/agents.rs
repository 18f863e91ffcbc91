//! Machines, and the agents on them.

use payoff_model::arch::Arch;
use payoff_model::cores;
use payoff_model::fleet::{AgentDescription, Compiler, Software, Tools};
use payoff_model::machine::Machine;

/// `core` is a name from the table of cores.
pub fn machine(core: &str) -> Machine {
    let isa = cores::isa_of(core).expect("a known core");
    Machine {
        hostname: format!("{core}-box"),
        unit: None,
        arch: isa.arch,
        core: core.to_owned(),
        llvm_name: Some(core.to_owned()),
        board: None,
        features: Vec::new(),
        vector_bits: isa.vector_bits,
        cpus: 2,
        kernel: "6.1".into(),
        governor: None,
        emulated: false,
    }
}

/// It only measures.
pub fn board(core: &str) -> AgentDescription {
    AgentDescription {
        name: core.to_owned(),
        machine: machine(core),
        labels: Vec::new(),
        measures: true,
        counters: Vec::new(),
        tools: Tools::default(),
        software: Software::current(),
    }
}

/// It builds for every architecture with this one compiler, and counts and models them all.
pub fn builder(compiler: &str) -> AgentDescription {
    let tools = Tools {
        toolchains: vec![Compiler {
            name: compiler.into(),
            version: compiler.into(),
            fingerprint: compiler.into(),
            takes_plugins: true,
        }],
        links: Arch::ALL.to_vec(),
        build_kind: compiler.into(),
        emulates: Arch::ALL.to_vec(),
        models: true,
    };
    AgentDescription { name: compiler.into(), measures: false, tools, ..board("znver3") }
}
