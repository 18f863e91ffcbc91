use super::browser::Browser;
use super::{MARKUP, record_a_sweep};
use crate::farm::{fetch, serve_home};
use crate::support::{Project, assert_contains};

#[test]
fn a_report_is_one_file_and_a_plot_is_svg_or_png() {
    let project = Project::new();
    record_a_sweep(&project);
    project.payoff(&["report", "1", "--out", "report.html"]).exits(0);
    let browser = Browser::start(&project);
    browser.visit(&format!("file://{}", project.path("report.html").display()));
    assert_eq!(browser.text("//h1"), format!("sweep {MARKUP}"));
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
    browser.assert_inert();
    let dead_links = "[...document.querySelectorAll('a[href]')].map(a => a.getAttribute('href')).filter(to => !document.getElementById(to.slice(1)))";
    assert_eq!(browser.evaluate(dead_links), serde_json::json!([]));
    assert_contains(&browser.text("//details//table[@class='diff']"), "kernel");

    browser.evaluate("document.querySelector('svg.plot > a').focus()");
    assert_contains(&browser.text("//div[@id='readout']"), "n=1");
    browser.click("//section[@id='faults']//a");
    assert_eq!(browser.evaluate("document.querySelector(':target table.diff').checkVisibility()"), true);

    assert_contains(&project.payoff(&["report", "--out", "x.pdf"]).exits(2).stderr, "a report ends in .html");
    assert!(!project.path("x.pdf").exists());
    project.payoff(&["report", "--out", "curves.svg", "--plot", "curves", "--target", "arm"]).exits(0);
    browser.visit(&format!("file://{}", project.path("curves.svg").display()));
    assert_contains(&browser.text("/*[local-name()='svg']"), "counted instructions per call, not time");
    project.payoff(&["report", "--out", "map.PNG"]).exits(0);
    assert!(std::fs::read(project.path("map.PNG")).unwrap().starts_with(b"\x89PNG"));
    assert_contains(
        &project.payoff(&["report", "--out", "x.svg", "--target", "amr"]).exits(2).stderr,
        "unknown target `amr`",
    );
}

#[test]
fn a_compilers_error_is_told_first_and_once_and_its_warning_is_not_the_cause() {
    let project = Project::new();
    let source =
        "long kernel(long n) {\n#warning harmless\n#ifdef BAD\n\n\n  n += missing;\n#endif\n  return n; }";
    project.write("k.c", source).write(
        "sweep.toml",
        r#"name = "s"
           kernel = [{ name = "k", source = "k.c", driver = "driver.c", params = { n = [1, 2] } }]
           variant = [{ name = "base" }, { name = "good", flags = ["-O2"] }, { name = "bad", flags = ["-DBAD"] }]
           target = [{ name = "rv", arch = "riscv64", evidence = "counted" }, { name = "arm", arch = "aarch64", evidence = "counted" }]"#,
    );
    for flags in [&[][..], &["--no-run"]] {
        project.run(1, flags);
        project.payoff(&["report", "--out", "report.html"]).exits(0);
        let page = std::fs::read_to_string(project.path("report.html")).unwrap();
        let (before, after) = page.split_once("k.c:6:8: error: use of undeclared identifier").unwrap();
        assert_contains(before, "<strong>bad</strong> cannot build <strong>k</strong> on rv, arm");
        assert_contains(after, r#"id="findings""#);
        assert!(!after.contains("undeclared identifier") && !page.contains("harmless"), "{page}");
    }
}

#[test]
fn the_api_gives_what_the_command_line_does() {
    let project = Project::new();
    record_a_sweep(&project);
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let get = |path: &str| -> serde_json::Value {
        serde_json::from_str(fetch(&[&format!("{url}/api/v1{path}")]).split_once("\r\n\r\n").unwrap().1)
            .unwrap()
    };
    assert_eq!(get("/sweeps/latest"), project.payoff(&["show", "--format", "json"]).json());
    assert_eq!(
        (&get("/sweeps?verdict=wrong&q=SWEEP")[0]["sweep"], get("/sweeps?verdict=failed")),
        (&1.into(), serde_json::json!([]))
    );
    assert_eq!(get("/sweeps/1/findings")["headlines"][0]["variant"], "broken");
    assert_eq!(get("/comparisons/2")["builds"].as_array().unwrap().len(), 2);
    assert_eq!(get("/sweeps/9")["error"], "there is no such sweep");
}
