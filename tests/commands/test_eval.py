from harness import CommandTest


class Eval(CommandTest):
    def test_text_is_the_bare_value(self):
        self.assertEqual(self.ciplan("eval", "format('{0}-x', 3.10)").stdout, "3.1-x\n")
        self.assertEqual(self.ciplan("eval", "v${{ 1 }}").stdout, "v1\n")
        self.assertEqual(self.ciplan("eval", "'${{'").stdout, "${{\n")

    def test_what_is_not_supplied_is_named(self):
        result = self.json("eval", "vars.A == vars.B", "--context", "vars.A=1")
        self.assertEqual(result["unresolved"], ["vars.B"])
        self.assertNotIn("value", result)

    def test_outputs_stay_strings_and_inputs_are_typed(self):
        for path, text, value in [
            ("needs.a.outputs.b", "true", "true"),
            ("inputs.x", "true", True),
            ("inputs.x", "3", 3),
            ("inputs.x", "3.10", "3.10"),
            ("inputs.x", "a=b", "a=b"),
        ]:
            self.assertEqual(self.json("eval", path, "--context", f"{path}={text}")["value"], value)

    def test_values_come_from_files_however_saved(self):
        self.write("tier", "full\r\n".encode("utf-16"))
        self.write("all.json", '\ufeff{"needs": {"a": {"outputs": {"legs": [1, 2]}}}}')
        text = "format('{0} {1}', vars.TIER, fromJSON(needs.a.outputs.legs)[1])"
        result = self.json("eval", text, "--context", "vars.TIER=@tier", "--context-file", "all.json")
        self.assertEqual(result["value"], "full 2")

    def test_the_event_fills_the_github_context(self):
        result = self.json("eval", "github.ref_name", "--event", "push", "--ref", "refs/tags/v1")
        self.assertEqual(result["value"], "v1")
        self.assertIn('did you mean "push"', self.refused("eval", "1", "--event", "psuh"))

    def test_bad_input_is_placed(self):
        self.write("bad.json", '{\n  "vars": [1 2]\n}')
        self.assertIn("bad.json:2:14", self.refused("eval", "1", "--context-file", "bad.json"))
        self.assertIn("PATH=VALUE", self.refused("eval", "1", "--context", "vars.A"))
        self.assertIn("expression:1:6", self.refused("eval", "1 && gihtub.ref"))
