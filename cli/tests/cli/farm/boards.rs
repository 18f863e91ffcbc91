//! Cross-built agents on emulators. `scripts/test-boards` builds them and runs these.

use std::path::{Path, PathBuf};

use super::Farm;
use crate::support::{assert_contains, column, number, require};

const DEBIAN_INSTALLER: &str = "/usr/lib/debian-installer/images/12/arm64/text/debian-installer/arm64";

fn cross_built(triple: &str) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(triple).join("release/payoff-agent");
    assert!(program.exists(), "{} is not built; scripts/cross-build builds it", program.display());
    program
}

fn sweep(farm: &Farm, targets: &str) {
    let sum = |pragma| {
        format!(
            "int a[4096]; long kernel(long n) {{ long sum = 0; __asm__ volatile(\"\" : : \"r\"(a) : \"memory\");\n\
             #pragma clang loop vectorize({pragma})\nfor (long i = 0; i < n; i++) sum += a[i]; return sum; }}"
        )
    };
    farm.project.duel_in_c(&sum("disable"), &sum("enable"), "params = { n = [7, 100, 4096] }", targets);
}

#[test]
#[ignore = "needs scripts/test-boards"]
fn an_arm_kernels_pmu_agrees_with_the_qemu_plugin() {
    assert!(Path::new(DEBIAN_INSTALLER).exists(), "debian-installer-12-netboot-arm64 is not installed");
    // The guest's clock follows its instructions, and so falls far behind.
    let farm = Farm::start(&["--lease", "10m"]);
    let init = format!(
        "#!/bin/sh\nmount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev\n\
         depmod; modprobe virtio_pci; modprobe virtio_net\n\
         ip link set eth0 up; ip addr add 10.0.2.15/24 dev eth0\n\
         PAYOFF_HOME=/home PAYOFF_TOKEN={} exec /payoff-agent --name board --no-sandbox --allow-cleartext --url {}\n",
        farm.agent_token,
        farm.url.replace("127.0.0.1", "10.0.2.2")
    );
    farm.project.write("image/join", init);
    std::fs::copy(cross_built("aarch64-unknown-linux-gnu"), farm.project.path("image/payoff-agent")).unwrap();
    require("cpio");
    let pack = format!(
        "cd image && chmod +x join && (cat {DEBIAN_INSTALLER}/initrd.gz; ls | cpio -o -H newc | gzip -1) > ../initrd"
    );
    farm.project.shell(&pack).exits(0);
    let mut qemu = farm.project.command(require("qemu-system-aarch64"));
    qemu.args(
        "-M virt -cpu max,pauth-impdef=on -icount shift=0 -m 1G -nographic -no-reboot -initrd initrd"
            .split(' '),
    );
    qemu.args(["-netdev", "user,id=net", "-device", "virtio-net-pci,netdev=net,romfile="]);
    qemu.args(["-kernel", &format!("{DEBIAN_INSTALLER}/linux"), "-append", "rdinit=/join quiet panic=-1"]);
    let _board = farm.join("board", &mut qemu);
    let _builder = farm.agent("builder", &[]);

    sweep(&farm, r#"target = [{ name = "real", arch = "aarch64" }]"#);
    assert_contains(
        &farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr,
        "no agent is real aarch64 hardware",
    );
    let counted = |counter| {
        sweep(
            &farm,
            &format!(
                r#"target = [{{ name = "arm", arch = "aarch64", evidence = "counted", counted_by = "{counter}" }}]"#
            ),
        );
        farm.run(&[]).exits(0).json()
    };
    let (pmu, plugin) = (counted("pmu"), counted("plugin"));
    assert_eq!(
        (&pmu["machines"][0]["arch"], &pmu["machines"][0]["emulated"]),
        (&"aarch64".into(), &true.into())
    );
    assert_eq!(column(&pmu, "evidence"), ["counted"; 3]);
    for side in ["baseline_value", "value"] {
        for (pmu, plugin) in
            column(&pmu, side).into_iter().map(number).zip(column(&plugin, side).into_iter().map(number))
        {
            println!("the PMU counts {pmu:.2}, and the plugin {plugin:.2}");
            assert!((pmu / plugin - 1.0).abs() < 0.01);
        }
    }
}

#[test]
#[ignore = "needs scripts/test-boards"]
fn a_riscv_agent_joins_under_qemu_user_and_does_not_measure() {
    let farm = Farm::start(&[]);
    let mut qemu = farm.command(require("qemu-riscv64"), &farm.agent_token);
    qemu.args(["-cpu", "rv64,v=true,vlen=256,vext_spec=v1.0"])
        .arg(cross_built("riscv64gc-unknown-linux-gnu"));
    let _board = farm.join("board", qemu.arg("--no-sandbox"));
    let machine = &farm.payoff(&["agents", "--format", "json"]).exits(0).json()[0]["machine"];
    assert_eq!((&machine["arch"], &machine["emulated"]), (&"riscv64".into(), &true.into()));
    for (keys, lack) in [
        ("", "is real riscv64 hardware"),
        (r#", evidence = "counted", counted_by = "pmu""#, "is an emulated riscv64 system"),
    ] {
        sweep(&farm, &format!(r#"target = [{{ name = "rv", arch = "riscv64"{keys} }}]"#));
        assert_contains(&farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr, &format!("no agent {lack}"));
    }
}
