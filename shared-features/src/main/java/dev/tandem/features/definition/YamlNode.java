package dev.tandem.features.definition;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.expression.ExpressionException;
import dev.tandem.features.value.InvalidValueException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * A YAML node with its source position, so that errors can name the file, line and column.
 *
 * @param name the key under which the node appears
 */
record YamlNode(String file, String name, Node keyNode, Node node) {
  private static final int MAX_CHARACTERS = 1 << 20;
  private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_]{0,99}");

  static YamlNode parse(String file, String text) {
    try {
      Node root =
          new Compose(LoadSettings.builder().setCodePointLimit(MAX_CHARACTERS).build())
              .composeString(text)
              .orElseThrow(() ->
                  new UsageException(
                      file
                          + ":1:1: the definition is empty. Run 'tandem init' for one to start"
                          + " from."));
      return new YamlNode(file, "the definition", root, root);
    } catch (MarkedYamlEngineException e) {
      throw createErrorAt(
          file,
          e.getProblemMark(),
          0,
          "this is not valid YAML ("
              + e.getProblem()
              + "). Check the indentation, and put text that has a colon, a bracket or a leading"
              + " quote or backtick in double quotes");
    } catch (YamlEngineException e) {
      throw new UsageException(file + ": " + e.getMessage());
    } catch (StackOverflowError _) {
      throw new UsageException(
          file + ": it is nested too deeply. A definition has six levels at most.");
    }
  }

  UsageException createError(String message) {
    return createErrorAt(file, node.getStartMark(), 0, message);
  }

  UsageException createKeyError(String message) {
    return createErrorAt(file, keyNode.getStartMark(), 0, message);
  }

  /**
   * Returns this entry's key, after checking that it is valid in expressions, paths and topic
   * names.
   */
  String getIdentifier() {
    if (!NAME.matcher(name).matches()) {
      throw createKeyError(
          "'"
              + name
              + "' cannot be a name. Use up to 100 letters, digits and underscores, starting with a"
              + " letter");
    }
    return name;
  }

  String getText() {
    if (!(node instanceof ScalarNode scalar)) {
      throw createError("'" + name + "' takes one value, not a list or a mapping");
    }
    if (scalar.getValue().isBlank()) {
      throw createKeyError("'" + name + "' has no value. Give it one, or remove it");
    }
    return scalar.getValue();
  }

  /** Applies {@code reader} to this scalar's text, and adds the source position to its errors. */
  <T extends @Nullable Object> T read(Function<String, T> reader) {
    String text = getText();
    try {
      return reader.apply(text);
    } catch (InvalidValueException e) {
      throw createError(name + ": " + e.getReason());
    } catch (ExpressionException e) {
      ScalarNode scalar = (ScalarNode) node;
      boolean isSingleLine =
          node.getStartMark().map(Mark::getLine).equals(node.getEndMark().map(Mark::getLine));
      throw createErrorAt(
          file,
          node.getStartMark(),
          isSingleLine ? e.getOffset() + (scalar.isPlain() ? 0 : 1) : 0,
          name + ": " + e.getReason());
    }
  }

  /** Returns the items of a sequence. Any other node is treated as a sequence of one. */
  List<YamlNode> getItems() {
    return node instanceof SequenceNode sequence
        ? sequence.getValue().stream().map(item -> new YamlNode(file, name, item, item)).toList()
        : List.of(this);
  }

  List<YamlNode> getEntries() {
    if (!(node instanceof MappingNode mapping)) {
      throw createKeyError(
          "'"
              + name
              + "' takes a mapping: 'key: value' lines indented below it, or {key: value, ...}");
    }
    Map<String, YamlNode> entries = new LinkedHashMap<>();
    YamlNode previous = null;
    for (NodeTuple tuple : mapping.getValue()) {
      String key = new YamlNode(file, name, tuple.getKeyNode(), tuple.getKeyNode()).getText();
      YamlNode entry = new YamlNode(file, key, tuple.getKeyNode(), tuple.getValueNode());
      if (previous != null
          && mapping.getFlowStyle() == FlowStyle.FLOW
          && previous.isSplitAtComma(entry)) {
        throw previous.createError(
            "YAML split this value at a comma. Put it in quotes, as in \""
                + previous.getText()
                + ", "
                + key
                + "\"");
      }
      if (entries.put(key, entry) != null) {
        throw entry.createKeyError("'" + key + "' is given twice. Remove or rename one");
      }
      previous = entry;
    }
    return List.copyOf(entries.values());
  }

  /** Checks that this mapping has no keys other than {@code keys}, and returns it. */
  YamlNode requireOnlyKeys(String... keys) {
    for (YamlNode entry : getEntries()) {
      if (!List.of(keys).contains(entry.name)) {
        throw entry.createKeyError(
            "'"
                + entry.name
                + "' is not a setting of "
                + name
                + ". "
                + NameSuggestions.suggest(entry.name, List.of(keys)));
      }
    }
    return this;
  }

  Optional<YamlNode> find(String key) {
    return getEntries().stream().filter(entry -> entry.name.equals(key)).findFirst();
  }

  List<YamlNode> findEntries(String key) {
    return find(key).map(YamlNode::getEntries).orElse(List.of());
  }

  YamlNode require(String key, String example) {
    return find(key)
        .orElseThrow(() ->
            createKeyError(
                name + " has no '" + key + "'. Add one, as in '" + key + ": " + example + "'"));
  }

  /** Returns the entries of the mapping at {@code key}, which must exist and be non-empty. */
  List<YamlNode> requireEntries(String key, String example) {
    YamlNode mapping = require(key, example);
    if (mapping.getEntries().isEmpty()) {
      throw mapping.createKeyError(
          "'" + key + "' is empty. Write it as in '" + key + ": " + example + "'");
    }
    return mapping.getEntries();
  }

  private boolean isSplitAtComma(YamlNode next) {
    return node instanceof ScalarNode value
        && value.isPlain()
        && next.node instanceof ScalarNode remainder
        && remainder.isPlain()
        && remainder.getValue().isEmpty()
        && (value.getValue().contains("(") || value.getValue().contains("'"));
  }

  private static UsageException createErrorAt(
      String file, Optional<Mark> mark, int columnOffset, String message) {
    String position =
        mark.map(m -> ":" + (m.getLine() + 1) + ":" + (m.getColumn() + 1 + columnOffset))
            .orElse("");
    return new UsageException(
        file
            + position
            + ": "
            + message
            + (message.endsWith(".") || message.endsWith("?") ? "" : "."));
  }
}
