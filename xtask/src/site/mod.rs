//! Writes the instruction reference's site, and has `visit.js` use it in headless Chromium.

mod questions;

use crate::tools::{Wavesmith, output_of, work_folder};
use anyhow::{Context, Result, ensure};
use std::process::Command;

const MOST_BYTES: u64 = 5 << 20;
const FRAME: &str = r#"<body><script>onmessage = (event) => document.body.replaceChildren(
  Object.assign(document.createElement("output"), { textContent: event.data }))</script>
<iframe src="visited.html" width="WIDTH" height="800" style="border: 0"></iframe>"#;
/// Keeps the browser from reaching for the network on its own.
const QUIET: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    wavesmith: Wavesmith,
    #[arg(long, value_name = "PROGRAM", default_value = "chromium")]
    chromium: String,
}

pub fn run(options: &Options) -> Result<()> {
    std::fs::remove_dir_all(work_folder("site")?)?;
    let (folder, wavesmith) = (work_folder("site/pages")?, options.wavesmith.path()?);
    output_of(
        Command::new(&wavesmith)
            .args(["isa", "--html"])
            .arg(&folder),
    )?;
    let mut size = 0;
    for file in folder.read_dir()? {
        size += file?.metadata()?.len();
    }
    ensure!(size < MOST_BYTES, "the site has {size} bytes");

    let answers = questions::ask(&wavesmith, &folder)?;
    let scripts = [include_str!("visit.js"), include_str!("agreement.js")].concat();
    let script = format!("<script>const ANSWERS = {answers};\n{scripts}</script></body>");
    let page = std::fs::read_to_string(folder.join("index.html"))?.replace("</body>", &script);
    std::fs::write(folder.join("visited.html"), page)?;

    // Chromium refuses to run as root with its sandbox.
    let is_root = output_of(Command::new("id").arg("-u"))?.trim() == "0";
    for (name, width, scheme) in [("wide and light", 1200, 1), ("narrow and dark", 390, 0)] {
        // No window is as narrow as a phone, but a frame can be.
        let frame = folder.join("frame.html");
        std::fs::write(&frame, FRAME.replace("WIDTH", &width.to_string()))?;
        let mut browser = Command::new(&options.chromium);
        browser.args(QUIET).args(is_root.then_some("--no-sandbox"));
        browser.arg(format!(
            "--user-data-dir={}",
            work_folder("site/profile")?.display()
        ));
        browser.arg("--window-size=1300,1000");
        browser.arg(format!("--blink-settings=preferredColorScheme={scheme}"));
        browser.args(["--virtual-time-budget=60000", "--dump-dom"]);
        let dom = output_of(browser.arg(format!("file://{}", frame.display())))?;
        let verdict = dom
            .split_once("<output>")
            .and_then(|it| it.1.split_once("</output>"));
        let verdict = verdict
            .with_context(|| format!("{name}: the visit did not end"))?
            .0;
        ensure!(verdict == format!("passed {name}"), "{name}: {verdict}");
        println!("{verdict}; the site has {size} bytes");
    }
    Ok(())
}
