"""Sets up the run's sources from the configuration and the ledger, and stores them again."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from etl.load import ledger, retract
from etl.load.context import Run
from etl.load.feed import Feed, Recipe
from etl.load.registry import dates_disagree
from etl.load.reports import rules_in_force
from etl.load.shelf import Shelf
from etl.load.summary import Tally
from etl.mapping.vocabulary import Vocabulary
from etl.reading.header import Request
from etl.reading.inputs import Input, find_files
from etl.reading.table import Table
from warehouse.errors import InputError, suggestion
from warehouse.ontology import store
from warehouse.ontology.variables import built_in


def open_feeds(run: Run, data: Path) -> list[str]:
    """Returns the names of stored sources that this configuration no longer has."""
    config = run.config
    stored = {
        row["name"]: row for row in run.session.records("SELECT * FROM identity.source ORDER BY 1")
    }
    for row in stored.values():
        row["recipe"] = Recipe.model_validate(row["mapping"])
    for name in run.options.allow_loss:
        if name not in stored and name not in config.sources:
            raise InputError(
                f"--allow-loss: there is no source '{name}'.{suggestion(name, stored)}"
            )
    free = max((row["source_num"] for row in stored.values()), default=0) + 1
    files: dict[str, tuple[list[Input], list[str]]] = {}
    for name in config.sources:
        was = stored.get(name, {})
        if was and was["configuration"] != config.name:
            raise InputError(
                f"The source name '{name}' belongs to the configuration '{was['configuration']}'. "
                f'If this is that one, write name = "{was["configuration"]}" at its top. '
                "If not, give the source another name."
            )
        feed = _feed(run, name, was.get("source_num", free), Recipe.of(config, name, data), was)
        free += not was
        feed.configured = True
        if feed.source.url:
            feed.inputs = [Input(f"the query of '{name}'", None, partial(_query, run, feed))]
        else:
            if (key := feed.source.feed or name) not in files:
                files[key] = find_files(feed.source, data)
            feed.inputs, feed.missing = files[key]
        run.feeds.append(feed)
    dictionaries = [one.digest for feed in run.feeds if feed.source.concepts for one in feed.inputs]
    for feed in run.feeds:
        rules = rules_in_force(run.session, feed.recipe) if feed.source.reports else None
        feed.fingerprint = feed.recipe.fingerprint(dictionaries, rules)
    others = [row for name, row in stored.items() if name not in config.sources]
    run.feeds += [_feed(run, row["name"], row["source_num"], row["recipe"], row) for row in others]
    _check_dates(run)
    return [row["name"] for row in others if row["configuration"] == config.name]


def drop(run: Run, name: str) -> None:
    run.stop_unless_allowed(name, "is no longer in the configuration, and would be deleted")
    feed = next(feed for feed in run.feeds if feed.name == name)
    run.feeds.remove(feed)
    ledger.clear(run, feed)
    retract.retract_source(run, name)
    run.session.execute(
        """DELETE FROM identity.row_problem WHERE sourcesystem_cd = %(name)s;
           DELETE FROM data_source WHERE sourcesystem_cd = %(name)s;
           DELETE FROM identity.source_file WHERE source_num = %(number)s;
           DELETE FROM identity.source WHERE source_num = %(number)s""",
        {"name": name, "number": feed.number},
    )
    run.summary.changed = True


def publish(run: Run) -> bool:
    """Record the sources' precedence. True if that changed for any that was there."""
    feeds = {feed.name: feed for feed in run.feeds if feed.configured}
    first = 1000 * min(feed.number for feed in feeds.values())
    order = list(dict.fromkeys([*run.config.precedence, *feeds]))
    ranked = "SELECT sourcesystem_cd FROM data_source ORDER BY precedence"
    before = run.session.column(ranked)
    run.session.execute(
        """INSERT INTO data_source AS old
           SELECT name, %s + place, %s FROM unnest(%s) WITH ORDINALITY AS given (name, place)
           ON CONFLICT (sourcesystem_cd) DO UPDATE SET precedence = excluded.precedence
           WHERE old.precedence <> excluded.precedence""",
        [first, not run.config.keep_dates, order],
    )
    return before != [name for name in run.session.column(ranked) if name in before]


def save(run: Run, feed: Feed) -> None:
    run.session.execute(
        """DELETE FROM identity.source WHERE source_num = %(number)s;
           INSERT INTO identity.source SELECT
               %(number)s, %(name)s, %(configuration)s, %(mapping)s, %(fingerprint)s, readmissions,
               %(columns)s, %(high_water)s, %(stored)s, %(superseded)s, %(refused)s
           FROM identity.loader_state""",
        {
            "number": feed.number,
            "name": feed.name,
            "configuration": run.config.name,
            "mapping": feed.recipe.stored(),
            "fingerprint": feed.fingerprint,
            "columns": feed.columns,
            "high_water": json.dumps(feed.high_water),
            "stored": feed.rows_stored,
            "superseded": feed.tally.unchanged,
            "refused": feed.tally.without_consent,
        },
    )


def _feed(run: Run, name: str, number: int, recipe: Recipe, was: dict[str, Any]) -> Feed:
    feed = Feed(
        name,
        number,
        recipe,
        was,
        list(dict.fromkeys([*was.get("columns", []), *recipe.source.columns])),
        Vocabulary(built_in() | recipe.variables, recipe.drugs, partial(store.fetch, run.session)),
        Shelf(run.scratch, bool(recipe.source.reports)),
        Tally(name),
        high_water=was.get("high_water"),
        rows_stored=was.get("rows_stored", 0),
    )
    if was and feed.is_snapshot:  # these hold for as long as its files are skipped
        feed.tally.unchanged, feed.tally.without_consent = (
            was["rows_superseded"],
            was["rows_refused"],
        )
    return feed


def _query(run: Run, feed: Feed, request: Request) -> Table:
    from etl.reading.query import Query

    readmissions = run.session.value("SELECT readmissions FROM identity.loader_state")
    afresh = feed.remapped or feed.was.get("readmissions") != readmissions
    query = Query(feed.source, f"The query of '{feed.name}'", None if afresh else feed.high_water)
    table = query.read(request)
    chunks = table.chunks

    def then_mark() -> Any:
        yield from chunks
        feed.high_water = query.mark

    table.chunks = then_mark()
    return table


def _check_dates(run: Run) -> None:
    kept: dict[str, bool] = {}
    recipes = [feed.was["recipe"] for feed in run.feeds if feed.was] + [
        feed.recipe for feed in run.feeds
    ]
    for recipe in recipes:
        authority = recipe.source.authority
        if (
            recipe.source.patient
            and kept.setdefault(authority, recipe.keep_dates) != recipe.keep_dates
        ):
            raise dates_disagree(authority, kept[authority])
