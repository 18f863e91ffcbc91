use super::browser::Browser;
use super::{MARKUP, record_a_sweep};
use crate::farm::{Farm, fetch, serve_home};
use crate::support::{PAYOFF, Project, RISCV, assert_contains, chain, column, number};

const ARROW_RIGHT: char = '\u{E014}';

fn run_again(project: &Project, command: &str) -> serde_json::Value {
    project.shell(&(command.replacen("payoff", PAYOFF, 1) + " --format json")).exits(0).json()
}

#[test]
fn two_clicks_lead_from_the_list_to_the_assembly_and_names_stay_text() {
    let project = Project::new();
    record_a_sweep(&project);
    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    browser.visit(&url);
    assert_eq!(browser.text("//tbody//a"), format!("sweep {MARKUP}"));
    browser.assert_inert();

    browser.click("//tbody//a");
    assert_contains(&browser.text("(//h2)[1]"), "Wrong results");
    assert_contains(
        &browser.text("//ul[contains(@class, 'headlines')]/li[1]"),
        "broken gives wrong results on arm at 2 of 6 points",
    );
    let finding = browser.text("//ul[contains(@class, 'headlines')]/li[2]");
    assert_contains(&finding, &format!("v {MARKUP} saves instructions on </text><b>rv up to n=5, but adds"));
    assert_contains(&browser.text("//main"), "adds instructions from n between 5 and 80");
    browser.assert_inert();

    browser.click("//ul[contains(@class, 'headlines')]/li[2]//h3/a");
    assert_contains(
        &browser.text("(//table[@class='diff'])[1]//td[@class='removed'][contains(., 'li')]"),
        "20",
    );
    assert_eq!(browser.text("//h1"), format!("k {MARKUP} n=80 <i>=<b>"));
    browser.assert_inert();

    let command = browser.text("//pre[@class='command']");
    assert_eq!(column(&run_again(&project, &command), "verdict"), ["slower"]);
    browser.visit(&format!("{url}/sweeps/1?target=arm&variant=broken"));
    browser.click("//*[local-name()='a'][contains(., 'n=80')]/*[local-name()='rect']");
    assert_contains(&browser.text("//pre[@class='alarm']"), "is 81, and the baseline's is 80");
}

#[test]
fn a_measured_comparison_shows_its_samples_placements_and_counters() {
    let project = Project::new();
    let faulting = "#include <sys/mman.h>\nlong kernel(long n) { char *pages = mmap(0, n * 4096, 3, 0x22, -1, 0);\n\
                    for (long i = 0; i < n; i++) pages[i * 4096] = 1; munmap(pages, n * 4096); return n; }";
    project.duel_in_c(faulting, &chain("n"), "params = { n = 3 }", "counters = ['page-faults']");
    let faults = project.run(0, &[])["comparisons"][0]["counters"]["page-faults"].take();
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let page = fetch(&[&format!("{url}/comparisons/1")]);
    for part in [
        "Spread over placements",
        "Each mark is one process: measured time",
        "95% interval",
        "code bytes",
        "Optimized IR",
    ] {
        assert_contains(&page, part);
    }
    let row = page
        .split_once("Measured counters per call")
        .unwrap()
        .1
        .split_once("<td>page-faults</td>")
        .unwrap()
        .1;
    let cells = regex::Regex::new("<[^>]*>").unwrap().replace_all(row.split_once("</tr>").unwrap().0, " ");
    let [before, after] =
        ["baseline", "variant"].map(|side| payoff_model::figures::amount(number(&faults[side])));
    assert_eq!(
        Vec::from_iter(cells.split_whitespace()),
        [
            &payoff_analysis::changes::of_share(
                number(&faults["variant"]) / number(&faults["baseline"]) - 1.0
            ),
            &before,
            &after
        ]
    );
    assert!(number(&faults["baseline"]) > 2.5, "{faults}");
    let picture = fetch(&[&format!("{url}/comparisons/1/samples.svg")]);
    assert_contains(&picture, "image/svg+xml");
    assert_contains(&picture, r#"filename="sweep-1-k-after-native-samples.svg""#);
    assert_contains(&fetch(&[&format!("{url}/comparisons/2")]), "404 Not Found");
}

#[test]
fn plots_stand_side_by_side_show_their_values_and_stay_readable_on_a_phone() {
    let project = Project::new();
    project.write("k.c", chain("STEPS")).write(
        "sweep.toml",
        r#"name = "s"
           kernel = [{ name = "fixed", source = "k.c", driver = "driver.c", params = { n = 1 } },
                     { name = "three", source = "k.c", driver = "driver.c", params = { n = [1, 90], a = [1, 2], b = [7, 8] } }]
           variant = [{ name = "base", flags = ["-O2", "-DSTEPS=20"] }, { name = "head", flags = ["-O2", "-DSTEPS=n"] }]
           target = [{ name = "rv", arch = "riscv64", evidence = "counted" }, { name = "arm", arch = "aarch64", evidence = "counted" }]"#,
    );
    project.run(0, &[]);
    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    browser.set_width(1280);
    browser.visit(&format!("{url}/sweeps/1"));
    let tops = browser
        .evaluate("[...document.querySelectorAll('svg.plot')].map(plot => plot.getBoundingClientRect().top)");
    assert!(tops[0] == tops[1] && tops[2] == tops[3] && tops[1] != tops[2], "{tops}");

    browser.hover("//*[local-name()='a'][contains(., 'n=90 a=2')]/*[local-name()='rect']");
    assert_contains(&browser.text("//div[@id='readout']"), "n=90 a=2 b=7\n+");
    browser.evaluate("document.querySelector('svg.plot > a[tabindex=\"0\"]').focus()");
    assert_contains(&browser.text("//div[@id='readout']"), "n=1 a=1 b=7\n-");
    browser.press(ARROW_RIGHT);
    assert_contains(&browser.text("//div[@id='readout']"), "n=90 a=1 b=7\n+");

    browser.click("//select[@name='at.b']/option[.='8']");
    browser.click("//button[.='Redraw']");
    browser.find("//h3[contains(., 'three: head at b=8')]");

    browser.set_width(390);
    let is_on_screen = |selector: &str| {
        let each = "(each => each.getBoundingClientRect().right <= innerWidth && each.offsetWidth > 0)";
        browser.evaluate(&format!("[...document.querySelectorAll('{selector}')].slice(0, 2).map({each})"))
    };
    assert_eq!(
        is_on_screen("#comparisons tr:first-child :is(.change, .verdict)"),
        serde_json::json!([true, true])
    );
    let label = "document.querySelector('svg.plot text[font-size=\"11\"]')";
    let size = browser
        .evaluate(&format!("parseFloat(getComputedStyle({label}).fontSize) * {label}.getScreenCTM().a"));
    assert!(number(&size) > 10.0, "{size}");
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    browser.click("//section[@id='comparisons']//td/a");
    assert_eq!(is_on_screen("td.removed"), serde_json::json!([true, true]));
    assert_eq!(is_on_screen("td.added"), serde_json::json!([true, true]));
}

#[test]
fn a_compared_functions_page_says_what_was_compared_and_its_command_gives_the_same_verdict() {
    let project = Project::new();
    project.write("f.c", "long f(long n, const long *a) { long s = 0; for (long i = 0; i < n; i++) s += a[i] * TIMES; return s; }");
    let sides =
        ["--base", "clang-22 -O1 -DTIMES=1", "--head", "clang-22 -O1 -DTIMES=1 -fno-omit-frame-pointer"];
    let flags =
        ["compare", "f.c", "--target", "rvv", "--param", "n=20,21", "--range", "a=0..9", "--format", "json"];
    let compare =
        |margin| project.payoff(&[&flags[..], &sides, &["--margin", margin]].concat()).exits(0).json();
    assert_eq!(column(&compare("1%"), "verdict"), ["slower"; 2]);
    let report = compare("40%");
    assert_eq!(column(&report, "verdict"), ["same"; 2]);
    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    let id = column(&report, "id")[0];
    for (path, points) in [("sweeps/2".to_owned(), 2), (format!("comparisons/{id}"), 1)] {
        browser.visit(&format!("{url}/{path}"));
        for part in ["clang version 22", "-fno-omit-frame-pointer", "qemu", "margin 40%"] {
            assert_contains(&browser.text("//dl[@id='setup']").to_lowercase(), part);
        }
        let command = browser.text("//pre[@class='command']");
        assert_contains(&command, "--range=a=0..9");
        let again = run_again(&project, &command);
        assert_eq!(column(&again, "verdict"), vec!["same"; points]);
        assert_eq!(column(&again, "value"), column(&report, "value")[..points]);
    }
}

#[test]
fn a_sweep_of_programs_leads_to_a_loops_annotated_assembly_and_to_its_triggers() {
    let project = Project::new();
    let source = "int a[4096];\n__attribute__((noinline)) int sum(int n) {\n  int s = 0;\n\
                  for (int i = 0; i < n; i++) s += a[i];\n  return s;\n}\n\
                  int main(int argc, char **argv) { for (int i = 0; i < 50; i++) a[i] = sum(4095 + argc); return a[7]; }";
    let variants = "variant = [{ name = 'base', flags = ['-O2'] }, { name = 'head', flags = ['-O2', '-fno-vectorize'] }]";
    project.write("p.c", source);
    project.write(
        "sweep.toml",
        format!("name = 's'\nprogram = [{{ name = 'p', sources = ['p.c'] }}]\n{variants}\n{RISCV}"),
    );
    project.run(0, &[]);
    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    browser.visit(&format!("{url}/sweeps/1"));
    assert_contains(
        &browser.text("//ul[contains(@class, 'headlines')]"),
        "head adds instructions on rv in every program",
    );
    assert_contains(&browser.text("//section[@id='triggers']//tbody/tr"), "loop-vectorize: Vectorized");
    assert_contains(&browser.text("//section[@id='programs']//tbody/tr"), "p.c:4");

    browser.click("//section[@id='programs']//a[.='sum']");
    browser.click("//a[.='p.c:4']");
    assert_contains(
        browser.evaluate("document.querySelector(':target').innerText").as_str().unwrap(),
        "vadd.vv",
    );
    browser.click("//tr[.//a[.='sum']]//a[.='diff']");
    let diff = browser.text("//table[@class='diff']");
    assert!(diff.contains("vadd.vv") && !diff.contains("main:"), "{diff}");
}

#[test]
fn a_running_sweep_keeps_the_scroll_the_focus_and_an_unsent_filter_as_it_updates() {
    let farm = Farm::start(&[]);
    let target = |name: &str| {
        format!("{{ name = '{name}', arch = 'riscv64', evidence = 'counted', labels = ['{name}'] }}")
    };
    let targets = format!("target = [{}, {}]", target("early"), target("late"));
    farm.project.duel_in_c(&chain("100"), &chain("n"), "params = { n = [1, 2] }", &targets);
    let _early = farm.agent("early", &["--label", "early"]);
    farm.submit(&[]);
    let browser = Browser::start(&farm.project);
    browser.visit(&format!("{}/sweeps/1", farm.url));
    browser.type_into("token", &format!("{}\n", farm.token("read")));
    browser.find("//h2[contains(., '2 comparisons')]");
    browser.click("//select[@name='target']/option[.='late']");
    browser.evaluate(
        "(link => [link.focus(), link.scrollIntoView()])(document.querySelector('#comparisons td a'))",
    );
    let state = "[document.querySelector('[name=target]').value, document.activeElement.href, scrollY > 0]";
    let before = browser.evaluate(state);
    assert_eq!((&before[0], &before[2]), (&"late".into(), &true.into()));

    let _late = farm.agent("late", &["--label", "late"]);
    browser.find("//div[@id='live'][not(@data-live)]//h2[contains(., '4 comparisons')]");
    assert_eq!(browser.evaluate(state), before);
}

#[test]
fn a_farms_pages_ask_for_a_token_and_follow_the_work() {
    let farm = Farm::start(&[]);
    farm.submit(&[]);
    let browser = Browser::start(&farm.project);
    browser.visit(&format!("{}/fleet", farm.url));
    browser.type_into("token", &format!("{}\n", farm.agent_token));
    assert_contains(&browser.text("//p[@role='alert']"), "needs a token with the role `read`");
    browser.type_into("token", &format!("{}\n", farm.token("read")));
    assert_contains(&browser.text("//td[@class='wraps']"), "no agent has qemu-riscv64");

    browser.click("//nav/a[.='Sweeps']");
    browser.find("//progress");
    let _agent = farm.agent("runner", &[]);
    browser.find("//span[contains(., '1 faster')]");
    browser.type_into("q", "nothing like it\n");
    browser.find("//p[contains(., 'No sweep matches')]");
    browser.click("//nav/a[.='Fleet']");
    assert_contains(&browser.text("//tr[td='runner']"), "clang-22");
}

#[test]
fn local_pages_are_open_only_to_this_machines_own_name_and_site() {
    let project = Project::new();
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    for path in ["/", "/history", "/regressions", "/fleet", "/api/v1/sweeps"] {
        assert_contains(&fetch(&[&format!("{url}{path}")]), "200 OK");
    }
    assert_contains(&fetch(&[&url, "--header", "Host: rebound.example"]), "401");
    assert_contains(&fetch(&[&format!("{url}/payoff.v1.Sweeps/List")]), "401");
    assert_contains(
        &fetch(&[
            &format!("{url}/regressions/1"),
            "--data",
            "state=muted",
            "--header",
            "Origin: https://other.example",
        ]),
        "403",
    );
    let token = project.payoff(&["token", "create", "--role", "read"]).exits(0).stdout;
    assert_contains(&fetch(&[&url]), "401");
    let signed_in = fetch(&[
        &format!("{url}/sign-in"),
        "--data",
        &format!("token={}&next=//other.example", token.trim()),
    ]);
    assert_contains(&signed_in, "location: /\r\n");
    assert_contains(
        &fetch(&[&format!("{url}/regressions/1"), "--data", "state=muted", "--oauth2-bearer", token.trim()]),
        "403",
    );
}
