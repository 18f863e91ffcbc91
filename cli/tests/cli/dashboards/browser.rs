//! Headless Chromium, driven over the W3C protocol.

use serde_json::{Value, json};

use crate::farm::Daemon;
use crate::support::{Project, Ran, require};

pub struct Browser {
    session: String,
    _driver: Daemon,
}

fn request(method: &str, url: &str, body: &Value) -> Value {
    let mut curl = std::process::Command::new(require("curl"));
    curl.args(["--silent", "--noproxy", "*", "--request", method, "--json", &body.to_string(), url]);
    Ran::from(curl.output().unwrap()).exits(0).json()["value"].take()
}

impl Browser {
    pub fn start(project: &Project) -> Self {
        let mut driver = Daemon::start(
            project.command(require("chromedriver")).arg("--port=0"),
            project.path("driver.log"),
        );
        driver.wait_for("started successfully on port");
        let port = driver.log().rsplit_once("on port ").unwrap().1.trim().trim_end_matches('.').to_owned();
        let mut flags =
            vec!["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server"];
        flags.extend([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1300,900",
        ]);
        flags.extend(["--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]);
        flags.extend(nix::unistd::Uid::effective().is_root().then_some("--no-sandbox"));
        let options = json!({ "goog:chromeOptions": { "binary": require("chromium"), "args": flags }, "timeouts": { "implicit": 60_000 }, "acceptInsecureCerts": true });
        let sessions = format!("http://127.0.0.1:{port}/session");
        let created = request("POST", &sessions, &json!({ "capabilities": { "alwaysMatch": options } }));
        Self {
            session: format!(
                "{sessions}/{}",
                created["sessionId"].as_str().unwrap_or_else(|| panic!("{created}"))
            ),
            _driver: driver,
        }
    }

    #[track_caller]
    fn ask(&self, path: &str, body: &Value) -> Value {
        let answer = request("POST", &format!("{}/{path}", self.session), body);
        assert!(answer.get("error").is_none(), "{path} {body}: {}", answer["message"]);
        answer
    }

    pub fn visit(&self, url: &str) {
        self.ask("url", &json!({ "url": url }));
    }

    /// `action` is "back" or "refresh".
    pub fn navigate(&self, action: &str) {
        self.ask(action, &json!({}));
    }

    pub fn cookies(&self) -> Value {
        request("GET", &format!("{}/cookie", self.session), &json!({}))
    }

    /// Waits for it to appear.
    #[track_caller]
    pub fn find(&self, xpath: &str) -> String {
        let found = self.ask("element", &json!({ "using": "xpath", "value": xpath }));
        format!("element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    #[track_caller]
    pub fn click(&self, xpath: &str) {
        self.ask(&format!("{}/click", self.find(xpath)), &json!({}));
    }

    pub fn type_into(&self, name: &str, text: &str) {
        self.ask(
            &format!("{}/value", self.find(&format!("//input[@name='{name}']"))),
            &json!({ "text": text }),
        );
    }

    /// To the element that has the focus.
    pub fn press(&self, key: char) {
        let strokes = ["keyDown", "keyUp"].map(|stroke| json!({ "type": stroke, "value": key }));
        self.ask("actions", &json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes }] }));
    }

    pub fn hover(&self, xpath: &str) {
        let element = self.ask("element", &json!({ "using": "xpath", "value": xpath }));
        self.ask("execute/sync", &json!({ "script": "arguments[0].scrollIntoView()", "args": [element] }));
        let moves = [json!({ "type": "pointerMove", "origin": element, "x": 0, "y": 0 })];
        self.ask("actions", &json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": moves }] }));
    }

    /// Of the page, in CSS pixels.
    pub fn set_width(&self, width: u32) {
        let params = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.ask(
            "goog/cdp/execute",
            &json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": params }),
        );
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.ask("execute/sync", &json!({ "script": format!("return {expression}"), "args": [] }))
    }

    #[track_caller]
    pub fn text(&self, xpath: &str) -> String {
        self.find(xpath);
        let expression = format!("document.evaluate({}, document, null, 2).stringValue", json!(xpath));
        self.evaluate(&expression).as_str().unwrap().to_owned()
    }

    /// No name has become an element, and nothing was fetched from anywhere else.
    #[track_caller]
    pub fn assert_inert(&self) {
        assert_eq!(self.evaluate("document.querySelectorAll('img, b, i').length"), 0);
        let foreign = "performance.getEntriesByType('resource').map(e => e.name).filter(url => !url.startsWith(location.origin))";
        assert_eq!(self.evaluate(foreign), json!([]));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request("DELETE", &self.session, &json!({}));
    }
}
