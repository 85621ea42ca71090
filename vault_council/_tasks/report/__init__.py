"""An attempt's report.

To add a section, write a template in `templates/notes/report/`, and include it in
`templates/notes/report.md.jinja`. It is given `run` and `found`, and any value that `body.py` adds.
To make a finding lower the headline, add a flag to the attempt's result, or a `Concern` in
`_tasks/rules/headline.py`. One that arrives after the report is written goes to `headline.amend`.
"""
