//! Headless Chromium, driven through the DevTools protocol over a pipe, so that no port is opened.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads descriptor 3 and writes descriptor 4. It will not start as root with its sandbox on.
const LAUNCH: &str = r#"
browser=$(command -v chromium || command -v chromium-browser) || { echo "chromium is not on PATH" >&2; exit 1; }
[ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"
exec "$browser" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1
"#;

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// Ends a test whose browser hangs; nothing is measured by it.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Page {
    browser: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
pub struct Rectangle {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Rectangle {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }
}

impl Page {
    pub fn open(file: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH, "sh"]).args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        let mut browser = command.arg("about:blank").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, messages) =
            (browser.stdin.take().unwrap(), BufReader::new(browser.stdout.take().unwrap()).split(0));
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            messages.map_while(Result::ok).try_for_each(|bytes| sender.send(serde_json::from_slice(&bytes).unwrap()))
        });
        let mut page = Self { browser, input, output, session: None, calls: 0, events: Vec::new(), _profile: profile };
        page.call(
            "Browser.grantPermissions",
            json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
        );
        let target = page.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        page.session =
            Some(page.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            page.call(&format!("{domain}.enable"), json!({}));
        }
        page.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        page.go(&format!("file://{}", file.display()));
        page
    }

    /// Loads an address anew, as whoever was sent it would.
    pub fn go(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.eval("0");
            self.events.clear();
            self.call("Page.navigate", json!({"url": url}));
            self.wait_for(|event| event["method"] == "Page.loadEventFired");
        }
    }

    fn wait_for(&mut self, is_it: impl Fn(&Value) -> bool) {
        while !self.events.iter().any(&is_it) {
            let event = self.receive();
            self.events.push(event);
        }
    }

    pub fn resize(&mut self, [width, height]: [u32; 2]) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// As the print dialog does it.
    pub fn prepare_to_print(&mut self) {
        self.eval("dispatchEvent(new Event('beforeprint'))");
        self.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
    }

    /// The name and the text of the file that a click saves.
    pub fn download(&mut self, selector: &str) -> (String, String) {
        let folder = TempDir::new().unwrap();
        self.call("Page.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder.path()}));
        self.click(selector);
        self.wait_for(|event| event["method"] == "Page.downloadProgress" && event["params"]["state"] == "completed");
        let file = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
        (file.file_name().into_string().unwrap(), std::fs::read_to_string(file.path()).unwrap())
    }

    /// An expression of `e`, for each selected element that can be seen.
    pub fn each(&mut self, selector: &str, expression: &str) -> Vec<Value> {
        let shown = format!("[...document.querySelectorAll({selector:?})].filter(e => e.checkVisibility())");
        serde_json::from_value(self.eval(&format!("{shown}.map(e => {expression})"))).unwrap()
    }

    /// As it is laid out, so spaces that the style collapses are gone.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.each(selector, "e.innerText").iter().map(|text| text.as_str().unwrap().into()).collect()
    }

    pub fn boxes(&mut self, selector: &str) -> Vec<Rectangle> {
        let boxes = self.each(selector, "e.getBoundingClientRect().toJSON()");
        boxes.into_iter().map(|one| serde_json::from_value(one).unwrap()).collect()
    }

    /// Whether the first selected element is wholly in the window, with nothing over it.
    pub fn is_in_view(&mut self, selector: &str) -> bool {
        let test = "[...e.getClientRects()].every(box => [box.top + 2, box.bottom - 2].every(y => \
                    e.contains(document.elementFromPoint(box.x + box.width / 2, y))))";
        self.each(selector, test).first() == Some(&Value::Bool(true))
    }

    fn receive(&self) -> Value {
        self.output.recv_timeout(PATIENCE).expect("Chromium ended or did not answer")
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.input.write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let mut outcome = self
            .call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true, "awaitPromise": true}));
        assert!(outcome["exceptionDetails"].is_null(), "{expression}: {outcome}");
        outcome["result"]["value"].take()
    }

    /// How many of the selected elements can be seen.
    pub fn shown(&mut self, selector: &str) -> u64 {
        self.each(selector, "0").len() as u64
    }

    /// With the mouse, as a reader would.
    pub fn click(&mut self, selector: &str) {
        let middle = self.eval(&format!(
            "(async () => {{
                const target = document.querySelector({selector:?});
                target.scrollIntoView({{block: 'center'}});
                await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
                const box = target.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})()"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1}),
            );
        }
    }

    pub fn press(&mut self, key: &str) {
        let text = if key == "Enter" {
            "\r"
        } else if key.chars().count() == 1 {
            key
        } else {
            ""
        };
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key, "text": text}));
        self.call("Input.dispatchKeyEvent", json!({"type": "keyUp", "key": key}));
    }

    pub fn type_text(&mut self, text: &str) {
        text.chars().for_each(|key| self.press(&key.to_string()));
    }

    fn seen(&self, methods: &[&str]) -> Vec<&Value> {
        self.events.iter().filter(|event| methods.iter().any(|method| event["method"] == *method)).collect()
    }

    /// No console message, exception, dialog or policy violation, and no request but for the page itself.
    pub fn assert_quiet(&mut self) {
        self.eval("new Promise(done => requestAnimationFrame(done))");
        let noise =
            ["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Page.javascriptDialogOpening"];
        assert_eq!(self.seen(&noise), Vec::<&Value>::new());
        let requests = self.seen(&["Network.requestWillBeSent"]);
        let urls: Vec<_> = requests
            .iter()
            .filter_map(|event| event["params"]["request"]["url"].as_str())
            .filter(|url| *url != "data:,")
            .collect();
        assert!(matches!(urls[..], [page] if page.starts_with("file://")), "{urls:?}");
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let closed = self.input.write_all(b"{\"id\":0,\"method\":\"Browser.close\"}\0").is_ok();
        while closed && self.output.recv_timeout(Duration::from_secs(10)).is_ok() {}
        self.browser.kill().ok();
        self.browser.wait().ok();
    }
}
