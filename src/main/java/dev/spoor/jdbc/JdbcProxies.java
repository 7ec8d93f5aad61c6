package dev.spoor.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Overrides a few methods of a JDBC object. */
public final class JdbcProxies {
  /** Runs the intercepted call on the delegate. */
  @FunctionalInterface
  public interface Invocation {
    @Nullable Object proceed() throws Throwable;
  }

  /** Handles each call of a proxy, and returns its result. */
  @FunctionalInterface
  public interface Interceptor {
    @Nullable Object interceptCall(String methodName, Object[] arguments, Invocation invocation)
        throws Throwable;
  }

  private JdbcProxies() {}

  /** Returns a proxy for {@code delegate}, which equals only itself. */
  public static <T> T createProxy(Class<T> type, T delegate, Interceptor interceptor) {
    return type.cast(
        Proxy.newProxyInstance(
            JdbcProxies.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getName().equals("equals")
                    ? (Object) (proxy == arguments[0])
                    : interceptor.interceptCall(
                        method.getName(),
                        arguments,
                        () -> invokeMethod(method, delegate, arguments))));
  }

  private static @Nullable Object invokeMethod(Method method, Object delegate, Object[] arguments)
      throws Throwable {
    try {
      return method.invoke(delegate, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
