"""From a click in the app to the new verdict on screen, beside the import of the usual libraries.

Usage: python benchmarks/app.py. Needs Chromium on PATH.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from chromium import launched

ROWS, COLUMNS, GROUPS = 5_000, 20, 4
TARGETS = {"another k": 0.3, "another set of columns": 1.0}
# Seconds until a new verdict is painted, and then the whole report.
_TIMED = """async ([id, value]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const painted = async (done) => {
        while (!done()) await frame();
        await new Promise((resolve) => setTimeout(resolve));
        return (performance.now() - start) / 1000;
    };
    const [control, old] = [document.getElementById(id), document.querySelector("#result h1")];
    const start = performance.now();
    if (value === null) control.click();
    else Object.assign(control, { value }).dispatchEvent(new Event("change", { bubbles: true }));
    const verdict = await painted(() => {
        const problem = document.querySelector("#problem").textContent;
        if (problem) throw new Error(problem);
        return !old.isConnected;
    });
    return [verdict, await painted(() => !document.querySelector("[data-partial]"))];
}"""


def table() -> bytes:
    rng = np.random.default_rng(0)
    centres = 2 * rng.normal(size=(GROUPS, COLUMNS))
    X = centres[np.arange(ROWS) % GROUPS] + rng.normal(size=(ROWS, COLUMNS))
    return pd.DataFrame(X.round(4)).add_prefix("x").to_csv(index=False).encode()


def import_seconds() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import pandas, sklearn.cluster"], check=True)
    return time.perf_counter() - start


def measured(address: str) -> tuple[list[float], dict[str, list[list[float]]]]:
    """No choice is made twice, so no result comes from the app's memory."""
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(300_000)
        page.goto(address)
        file = {"name": "table.csv", "mimeType": "text/csv", "buffer": table()}
        page.locator("#picker").set_input_files(file)
        page.locator("main.clustervet footer").wait_for()
        imports = [import_seconds() for _ in range(2)]
        columns = [page.evaluate(_TIMED, [f"role-x{n}", "ignore"]) for n in range(3)]
        imports.append(import_seconds())
        ks = [page.evaluate(_TIMED, [f"k-{k}", None]) for k in (2, 3, 5, 6, 7)]
        imports.append(import_seconds())
    return imports[1:], dict(zip(TARGETS, (ks, columns), strict=True))


def main() -> None:
    command = [sys.executable, "-m", "clustervet", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            imports, cases = measured(server.stdout.readline().strip())
        finally:
            server.terminate()
    unit = median(imports)
    print(f"{ROWS:,} × {COLUMNS}, {GROUPS} groups. The import takes {unit:.2f} s. Medians:\n")
    print("| change | verdict, s | of the import | target | each, s | whole report, s |")
    print("|---|---|---|---|---|---|")
    for name, times in cases.items():
        verdicts, reports = zip(*times, strict=True)
        each = ", ".join(f"{seconds:.2f}" for seconds in verdicts)
        print(
            f"| {name} | {median(verdicts):.2f} | {median(verdicts) / unit:.2f} | {TARGETS[name]} "
            f"| {each} | {median(reports):.2f} |"
        )


if __name__ == "__main__":
    main()
