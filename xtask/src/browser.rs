//! `cargo xtask browser`: the HTML reports, as a real browser shows them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::workspace::{self, root, target};

/// What a careless page would take for markup.
const MARKUP: &str = "// </span></pre><script>document.title = 'ran'</script><img src=x> &amp;";

/// Loads the report in a frame, and replaces itself by what `FINDINGS` finds there.
const INSPECTOR: &str = r#"<!DOCTYPE html><iframe src="report.html" width="1200" height="900"></iframe><script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const opened = all('details[open] > summary').map(summary => summary.textContent);
  all('details').forEach(details => details.open = true);
  const pictures = all('img').map(image => image.getBoundingClientRect());
  const background = element => frames[0].getComputedStyle(element).backgroundColor;
  document.body.textContent = JSON.stringify({
    pictures: all('img').map(image => image.naturalWidth),
    side_by_side: pictures[0].top == pictures[1].top && pictures[0].right <= pictures[1].left,
    blamed: all('.source > span').filter(line => background(line) != background(page.body)).map(line => line.id),
    links_work: all('a').every(link => page.getElementById(link.hash.slice(1))),
    scripts: page.scripts.length,
    fits: page.documentElement.scrollWidth <= 1200,
    FINDINGS
  });
};
</script>"#;

const OF_A_SHADER: &str = "
    last_line: all('.source > span').pop().textContent,
    shows_fusion: all('details .added').some(line => line.innerText.includes('ffma')),";

const OF_A_PROGRAM: &str = "
    opened,
    programs: all('.frame').map(frame => [...frame.querySelectorAll('td:nth-child(2)')].map(cell => cell.innerText)),
    blamed_draws: all('tr.blamed').map(row => row.id),
    hazard_leads_to: all('.hazard a').map(link => link.hash),";

fn inspect(folder: &Path, findings: &str) -> anyhow::Result<Value> {
    fs::write(
        folder.join("inspector.html"),
        INSPECTOR.replace("FINDINGS", findings),
    )?;
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--allow-file-access-from-files",
            "--dump-dom",
        ])
        .arg(format!(
            "--user-data-dir={}",
            folder.join("profile").display()
        ))
        .arg(folder.join("inspector.html"))
        .output()
        .context(
            "cannot start chromium. Run `sudo apt-get install --no-install-recommends chromium`",
        )?;
    let page = String::from_utf8_lossy(&output.stdout);
    let found = page
        .split_once("<body>")
        .and_then(|(_, rest)| rest.split_once("</body>"));
    let (found, _) = found.with_context(|| {
        format!(
            "the page has not loaded: {}",
            String::from_utf8_lossy(&output.stderr)
        )
    })?;
    Ok(serde_json::from_str(
        &found
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&"),
    )?)
}

fn expect(subject: &str, found: &Value, expected: &Value) -> anyhow::Result<()> {
    ensure!(
        found == expected,
        "the report of {subject} shows\n{found}\nand should show\n{expected}"
    );
    println!("the report of {subject} is as it should be");
    Ok(())
}

fn check_program(nirsim: &Path, folder: &Path) -> anyhow::Result<()> {
    let mut report = Command::new(nirsim);
    report
        .current_dir(folder)
        .args(["diff", "--html=report.html"]);
    workspace::records(report.arg(root().join("examples/three_passes.capture")))?;
    let expected = json!({
        "pictures": vec![64; 3],
        "side_by_side": true,
        "blamed": ["file-2-line-7"],
        "links_work": true,
        "scripts": 0,
        "fits": true,
        "opened": ["Frame 2: 3 draws", "glow (fragment)"],
        "programs": vec![["glow", "blur", "tint"]; 3],
        "blamed_draws": ["frame-2-draw-0"],
        "hazard_leads_to": ["#file-2-line-7", "#frame-2-draw-0"],
    });
    expect("a program", &inspect(folder, OF_A_PROGRAM)?, &expected)
}

pub fn run() -> anyhow::Result<()> {
    let (nirsim, folder) = (workspace::nirsim()?, target().join("browser"));
    fs::create_dir_all(&folder)?;
    let shader = fs::read_to_string(root().join("examples/mosaic.frag"))? + MARKUP;
    fs::write(folder.join("mosaic.frag"), shader)?;
    for (command, pictures) in [("explain", 2), ("diff", 6)] {
        let mut report = Command::new(&nirsim);
        report.current_dir(&folder).args([
            command,
            "mosaic.frag",
            "--uniform=scroll=3,7",
            "--html=report.html",
        ]);
        if command == "diff" {
            report.args(["--gpu=ffma-all", "--gpu=ffma-none"]);
        }
        let record = workspace::records(&mut report)?.remove(0);
        let causes = record["causes"]
            .as_array()
            .with_context(|| format!("{command} says {record}"))?;
        let lines: std::collections::BTreeSet<_> = causes
            .iter()
            .chain(record["hazards"].as_array().into_iter().flatten())
            .filter_map(|cause| cause["line"].as_u64())
            .collect();
        ensure!(
            lines.contains(&8),
            "{command} has not blamed the dot product"
        );
        let expected = json!({
            "pictures": vec![256; pictures],
            "side_by_side": true,
            "blamed": lines.iter().map(|line| format!("line-{line}")).collect::<Vec<_>>(),
            "last_line": MARKUP,
            "links_work": true,
            "shows_fusion": true,
            "scripts": 0,
            "fits": true,
        });
        expect(command, &inspect(&folder, OF_A_SHADER)?, &expected)?;
    }
    check_program(&nirsim, &folder)
}
