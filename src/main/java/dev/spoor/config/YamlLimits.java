package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * Limits the depth and size that a YAML file has with its aliases expanded. It reads the parser's
 * events, so it neither recurses nor expands anything.
 */
public final class YamlLimits {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_COLLECTION_ALIASES = 50;
  private static final int MAX_NODES = 100_000;
  private static final int MAX_CHARACTERS = 1 << 20;

  private final String file;
  private final Deque<NodeSize> openCollections = new ArrayDeque<>();
  private final Map<Anchor, NodeSize> anchors = new HashMap<>();
  private long nodeCount;
  private long characterCount;
  private int aliasCount;

  private static final class NodeSize {
    int depth;
    long nodeCount = 1;
    long characterCount;
  }

  private YamlLimits(String file) {
    this.file = file;
  }

  /** Rejects a {@code text} that exceeds a limit. Syntax errors are left to the caller's parser. */
  public static void validate(String file, String text) {
    try {
      new Parse(LoadSettings.builder().build())
          .parseString(text)
          .forEach(new YamlLimits(file)::addEvent);
    } catch (YamlEngineException e) {
      // The caller's parser stops at the same position, and what precedes it is within the limits.
    }
  }

  private void addEvent(Event event) {
    if (event instanceof CollectionEndEvent) {
      addToParent(openCollections.pop());
    } else if (event instanceof NodeEvent node) {
      NodeSize size = node instanceof AliasEvent alias ? resolveAlias(alias) : measureNode(node);
      nodeCount += size.nodeCount;
      characterCount += size.characterCount;
      if (openCollections.size() + size.depth > MAX_DEPTH) {
        throw createError(event, "nesting exceeds the limit of " + MAX_DEPTH + " levels");
      } else if (nodeCount > MAX_NODES || characterCount > MAX_CHARACTERS) {
        throw createError(
            event,
            "with its aliases expanded, the file exceeds the limit of "
                + (nodeCount > MAX_NODES ? MAX_NODES + " nodes" : "1 MiB"));
      }
      if (node instanceof CollectionStartEvent) {
        openCollections.push(size);
      } else {
        addToParent(size);
      }
    }
  }

  private NodeSize measureNode(NodeEvent node) {
    NodeSize size = new NodeSize();
    if (node instanceof ScalarEvent scalar) {
      size.characterCount = scalar.getValue().length();
    } else {
      size.depth = 1;
    }
    node.getAnchor().ifPresent(anchor -> anchors.put(anchor, size));
    return size;
  }

  private NodeSize resolveAlias(AliasEvent alias) {
    NodeSize size = anchors.getOrDefault(alias.getAlias(), new NodeSize());
    if (openCollections.contains(size)) {
      throw createError(alias, "through an alias, a node contains itself");
    } else if (size.depth > 0 && ++aliasCount > MAX_COLLECTION_ALIASES) {
      throw createError(
          alias, "aliases of lists and maps exceed the limit of " + MAX_COLLECTION_ALIASES);
    }
    return size;
  }

  private void addToParent(NodeSize child) {
    NodeSize parent = openCollections.peek();
    if (parent != null) {
      parent.depth = Math.max(parent.depth, child.depth + 1);
      parent.nodeCount += child.nodeCount;
      parent.characterCount += child.characterCount;
    }
  }

  private ConfigurationException createError(Event event, String reason) {
    int line = event.getStartMark().map(Mark::getLine).orElse(0) + 1;
    return new ConfigurationException(
        file + ":" + line + ": " + reason, "Simplify or split the file.");
  }
}
