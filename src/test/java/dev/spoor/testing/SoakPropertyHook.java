package dev.spoor.testing;

import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.PropertyAttributes;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/**
 * Overrides the attributes of every jqwik property: {@code -Dseed=N} replaces its seed, and {@code
 * -DtriesFactor=N} multiplies its tries. jqwik's own settings only supply defaults.
 */
public final class SoakPropertyHook implements AroundPropertyHook {
  @Override
  public PropagationMode propagateTo() {
    return PropagationMode.ALL_DESCENDANTS;
  }

  @Override
  public PropertyExecutionResult aroundProperty(
      PropertyLifecycleContext context, PropertyExecutor property) {
    PropertyAttributes attributes = context.attributes();
    String seed = System.getProperty("seed");
    if (seed != null) {
      attributes.setSeed(seed);
    }
    int triesFactor = Integer.getInteger("triesFactor", 1);
    attributes.tries().ifPresent(tries -> attributes.setTries(tries * triesFactor));
    return property.execute();
  }
}
