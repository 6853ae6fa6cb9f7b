"""One file for each schema revision. They import no live code, so each means the same for ever."""
