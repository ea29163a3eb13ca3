"""JupyterLab's settings for the course: `jupyter lab --config lab-settings/config.py`."""

from pathlib import Path

WIDGET = "application/vnd.jupyter.widget-view+json"


def forget_live_sliders(model: dict, **_: object) -> None:
    """Save a note in place of each live slider, which cannot outlast its kernel."""
    if model["type"] == "notebook":
        for cell in model["content"]["cells"]:
            for output in cell.get("outputs", []):
                if WIDGET in output.get("data", {}):
                    output["data"] = {"text/plain": "Run the cells down to here for live sliders."}


c = get_config()  # type: ignore[name-defined]  # noqa: F821 (Jupyter supplies it)
c.ContentsManager.pre_save_hook = forget_live_sliders
c.LabApp.default_url = "/lab/tree/start-here.md"
c.LabApp.app_settings_dir = str(Path(__file__).resolve().parent)
