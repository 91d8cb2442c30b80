"""Dates on the command line."""

from datetime import date

import click


class PastDate(click.ParamType):
    name = "date"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> date:
        from benchmetry.warehouse.project import FIRST_DATE, today

        try:
            day = date.fromisoformat(str(value))
        except ValueError:
            self.fail(f"{value!r} is not a date such as 2026-03-01.", param, ctx)
        if not FIRST_DATE <= day <= today():
            self.fail(f"{day} is not between {FIRST_DATE} and today, {today()} (UTC).", param, ctx)
        return day
