"""What a report is made of: tables, charts and text, as data with no markup."""
