"""Time the opening of a report in headless Chromium: python report_opening.py report.html"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

REPEATS = 5
# The scatter is drawn before the load event, and is on screen two frames after it.
TIMES = """async () => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    const done = performance.now();
    return [performance.getEntriesByName("first-contentful-paint")[0]?.startTime ?? done, done];
}"""


def main(report: Path) -> None:
    samples = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(REPEATS):
            # A context of its own, so that no compiled script is reused.
            with browser.new_context(offline=True) as context:
                page = context.new_page()
                session = context.new_cdp_session(page)
                session.send("Performance.enable", {"timeDomain": "threadTicks"})
                page.goto(report.resolve().as_uri())
                painted, done = page.evaluate(TIMES)
                metrics = session.send("Performance.getMetrics")["metrics"]
                busy = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
                samples.append((painted / 1000, done / 1000, busy))
                rules = page.inner_text("#matches")
    painted, done, busy = map(median, zip(*samples, strict=True))
    print(
        f"{rules}, median of {REPEATS}: first paint {painted:.2f} s, "
        f"whole page {done:.2f} s, main thread's CPU {busy:.2f} s"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
