"""The saved page in headless Firefox. Playwright drives only its own build, so this speaks BiDi."""

import json
import re
import shutil
import subprocess
from contextlib import closing

import pytest

import graphclust as gcl
from tests.viz.explorer.driving import PATIENCE, articles

websocket = pytest.importorskip("websocket", reason="websocket-client is not installed")

PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
ENTER, HOME = "\ue007", "\ue011"


class Tab:
    def __init__(self, connection):
        self.connection, self.errors = connection, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.connection.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def value(self, expression):
        """Evaluate an expression once the page is painted. In it, $ finds an element."""
        code = f"""(async () => {{
            await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
            const $ = (selector) => document.querySelector(selector);
            return JSON.stringify({expression});
        }})()"""
        target = {"context": self.context}
        answer = self.call("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def text(self, selector):
        return self.value(f"$({selector!r}).textContent")

    def act(self, kind, steps):
        actions = [{"type": kind, "id": kind, "actions": steps}]
        self.call("input.performActions", context=self.context, actions=actions)

    def click(self, selector):
        box = self.value(f"$({selector!r}).getBoundingClientRect()")
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        presses = [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")]
        self.act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def type(self, keys):
        self.act("key", [{"type": step, "value": k} for k in keys for step in ("keyDown", "keyUp")])


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("no firefox on PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"ws://\S+", line) for line in process.stderr)
            address = f"{next(filter(None, found))[0]}/session"
            with closing(
                websocket.create_connection(address, PATIENCE, suppress_origin=True)
            ) as link:
                yield Tab(link)
        finally:
            process.terminate()


def test_the_saved_page_draws_searches_reads_and_edits(firefox, tmp_path):
    saved = gcl.explore(gcl.cluster(articles(), n_clusters=3)).save(tmp_path / "view.html")
    place = {"context": firefox.context}
    firefox.call("browsingContext.setViewport", **place, viewport={"width": 1200, "height": 700})
    firefox.call("browsingContext.navigate", **place, url=saved.path.as_uri(), wait="complete")
    pixels = "$('.gcl-dots').getContext('2d').getImageData(0, 0, 600, 600).data"
    assert firefox.value(f"{pixels}.filter((level) => level < 200).length") > 1000

    firefox.click(".gcl-search")
    firefox.type(f'"global warming"{ENTER}')
    assert firefox.text(".gcl-heading") == "1 row selected"
    firefox.click(".gcl-row")
    assert firefox.text(".gcl-text") == articles()[17]
    assert firefox.text(".gcl-text mark") == "global\nwarming"

    firefox.click('.gcl-name[data-id="2"]')
    assert firefox.text(".gcl-heading") == "Cluster 2: 30 rows"
    firefox.click(".gcl-actions button")
    firefox.type(f"<i>film{ENTER}")
    assert firefox.text('.gcl-name[data-id="2"]').strip() == "<i>film"
    assert firefox.text(".gcl-code") == 'result = result.rename({2: "<i>film"})'

    firefox.click(".gcl-recut input")
    firefox.type(HOME)
    assert firefox.text(".gcl-title") == "2 clusters of 90 rows"
    assert firefox.errors == []
