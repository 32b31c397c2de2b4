"""Steps that the tests of search share."""


def found(api, query, **fields):
    return [hit["narrative"] for hit in api.search(query, **fields)]


def say(api, text, **fields):
    return api.observe({"prompt": text}, hook="prompt_submit", **fields)
