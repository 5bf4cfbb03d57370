"""How each system of a recipe reads text: what `tokenizer: auto` and a saved model come to."""

from collections.abc import Mapping

from s2s.flows.recipe import Recipe
from s2s.flows.system_kinds import KINDS
from s2s.tasks.text.answers import PassageSettings
from s2s.tasks.text.reader import TextSettings, TokenizerName


class TextChoice:
    def __init__(self, recipe: Recipe, has_tokens: bool, saved: Mapping[str, TextSettings]) -> None:
        """`has_tokens` says whether any file is tokenized already.

        `saved` is how the models read that systems continue. The first decides whatever the recipe
        leaves open.
        """
        self._recipe, data = recipe, recipe.sections.data
        self._tokenizer = None if data.tokenizer == "auto" else data.tokenizer
        self._lowercase, self._mask_digits = data.lowercase, data.mask_digits
        if model := next(iter(saved.values()), None):
            given = data.model_fields_set
            self._tokenizer = self._tokenizer or model.tokenizer
            self._lowercase = data.lowercase if "lowercase" in given else model.lowercase
            self._mask_digits = data.mask_digits if "mask_digits" in given else model.mask_digits
        elif has_tokens:  # raw text must then be cut as those files were
            self._tokenizer = self._tokenizer or ("spacy" if data.passage else "moses")

    def of_references(self) -> TextSettings:
        data = self._recipe.sections.data
        text = TextSettings(
            languages=data.languages,
            tokenizer=self._tokenizer or "words",
            lowercase=self._lowercase,
            passage=data.passage and PassageSettings(level=data.passage, max_length=1),
        )
        return text.for_scoring().model_copy(update={"passage": None})

    def of_system(self, name: str) -> TextSettings:
        own, tokenizer = self._recipe.systems[name].data, self._tokenizer
        if (
            tokenizer == "sentencepiece"
            and not KINDS[self._recipe.systems[name].model.model].searches
        ):
            tokenizer = None  # they are a saved model's, and this system needs whole words
        return TextSettings(
            languages=self._recipe.sections.data.languages,
            tokenizer=tokenizer or self._automatic(name),
            lowercase=self._lowercase,
            passage=own.passage and PassageSettings(level=own.passage, max_length=own.max_length),
            cut_source=own.cut_source,
            mask_digits=self._mask_digits,
        )

    def _automatic(self, name: str) -> TokenizerName:
        system = self._recipe.systems[name]
        if base := next(iter(system.builds_on), None) or system.data.phrases_of:
            return self._automatic(base)
        # The classical summarizers have rules for Moses's tokens, and keep no punctuation.
        return "words" if system.data.passage or KINDS[system.model.model].searches else "moses"
