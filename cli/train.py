"""`poesia train`: make the models from labelled data."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from poesia.core.settings import Settings
from poesia.training.address import train_address
from poesia.training.evaluation.costs import save_costs
from poesia.training.evaluation.samples import as_samples
from poesia.training.evaluation.table import results_table
from poesia.training.evaluation.trials import run_trials
from poesia.training.folder import filled_in
from poesia.training.skin import train_skin
from poesia.training.text.corpus import read_news, read_rows, read_saved_pages
from poesia.training.text.train import Heavy, extend_text, train_text

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("rows", type=FOLDER, required=False)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The models folder to write. Serve it with --models-dir.",
)
@click.option("--news", type=FOLDER, metavar="DIR", help="Articles to learn from as harmless.")
@click.option("--pages", type=FOLDER, metavar="DIR", help="Harmless HTML pages, with a folder for each site.")
@click.option("--translate", is_flag=True, help="Also learn from English rows translated by Apertium.")
@click.option(
    "--heavy",
    type=click.Choice(Heavy, case_sensitive=False),
    default=Heavy.TRAIN,
    help="Train the heavy text model (needs the `train` extra, and a GPU or days), keep the present one, or "
    "have none. [default: train]",
)
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the text models' slow steps here, to go on from. Empty it when the data changes.",
)
@click.option(
    "--teach",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    metavar="FILE",
    help="Only teach the present text models this file of sentences. Repeat it for more.",
)
@click.option("--domains", type=FOLDER, metavar="DIR", help="Train the address model on domains_*.tsv.gz.")
@click.option(
    "--skin",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Train the skin model on this table of colours.",
)
@click.option("--seed", default=0, show_default=True, help="For the text models.")
def train(
    rows: Path | None,
    out: Path,
    news: Path | None,
    pages: Path | None,
    translate: bool,
    heavy: Heavy,
    work: Path | None,
    teach: tuple[Path, ...],
    domains: Path | None,
    skin: Path | None,
    seed: int,
) -> None:
    """Make the models for which data is given, and copy the shipped ones for the rest.

    ROWS, for the text models, is a folder of .jsonl or .jsonl.gz files of objects with text, lang and labels.
    """
    if not (rows or domains or skin):
        raise click.UsageError("Give ROWS, --domains or --skin.")
    with filled_in(out) as draft:
        for name, train_model, data in (("Address", train_address, domains), ("Skin", train_skin, skin)):
            for figure, value in train_model(data, draft).items() if data else ():
                click.echo(f"{name} model, {figure}: {round(value, 4):,}")
        labelled = (read_rows(rows) if rows else []) + (read_news(news) if news else [])
        labelled += read_saved_pages(pages) if pages else []
        if rows and teach:
            extend_text(labelled, teach, draft, seed)
        elif rows:
            with nullcontext(work) if work else TemporaryDirectory() as folder:
                (work := Path(folder)).mkdir(parents=True, exist_ok=True)
                unseen = train_text(labelled, draft, work, heavy=heavy, translate=translate, seed=seed)
            trials = run_trials(as_samples(unseen), Settings(models_dir=draft))
            save_costs(trials, draft)
            click.echo(results_table(trials))
    click.echo(f"The models are in {out}")
