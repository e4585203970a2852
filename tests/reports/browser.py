"""Opens the HTML report in the system's Chromium, offline, and notes whatever goes wrong there."""

import contextlib
import shutil
import site
import subprocess

PATIENCE = 120_000  # milliseconds; only a hang takes so long


@contextlib.contextmanager
def chromium(root, cache):
    subprocess.run([root / "tests/setup/environment", "browser"], check=True)
    (packages,) = (cache / "browser/lib").glob("python*/site-packages")
    site.addsitedir(packages)
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "there is no chromium: run `make setup-tests`"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, timeout=PATIENCE)


@contextlib.contextmanager
def opened(browser, file, **options):
    """At the end, there must have been no error, no dialog, and no request but for the file."""
    mishaps = []
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 800}, **options)
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("pageerror", lambda error: mishaps.append(error.stack))
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == file.as_uri() or mishaps.append(request.url))
    page.goto(file.as_uri())
    assert mishaps == []
    yield page
    context.close()
    assert mishaps == []
