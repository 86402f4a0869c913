package dev.tandem.features.definition;

import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.value.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A binding of a feature view's key to request columns. The default role has an empty {@code
 * prefix}, and a declared role prefixes each feature's name with its own.
 */
record Role(FeatureView view, String prefix, List<FeatureNode.RequestColumn> key) {
  /**
   * Returns the default role of {@code view}, followed by the roles that {@code entry} declares.
   */
  static List<Role> readAll(FeatureView view, YamlNode entry) {
    List<Field> fields = view.getKeyFields();
    List<Role> roles = new ArrayList<>();
    roles.add(
        new Role(
            view,
            "",
            fields.stream()
                .map(field -> createKeyColumn(field, field.name(), entry.require("key", "[card]")))
                .toList()));
    for (YamlNode role : entry.findEntries("roles")) {
      List<YamlNode> names = role.getItems();
      if (names.size() != fields.size()) {
        throw role.createError(
            "a role names one row column for each of the key's "
                + fields.size()
                + ", and this names "
                + names.size());
      }
      List<FeatureNode.RequestColumn> key =
          IntStream.range(0, fields.size())
              .mapToObj(i -> createKeyColumn(fields.get(i), names.get(i).getText(), role))
              .toList();
      roles.add(new Role(view, role.getIdentifier() + "_", key));
    }
    return roles;
  }

  private static FeatureNode.RequestColumn createKeyColumn(
      Field column, String name, YamlNode node) {
    if (name.equals(FeatureNode.RequestColumn.AT.name())) {
      throw node.createError(
          "'at' is a row's time, so it cannot be a key. Key the view by another column");
    }
    return new FeatureNode.RequestColumn(
        new Field(name, column.type(), column.timestampFormat()), true);
  }
}
