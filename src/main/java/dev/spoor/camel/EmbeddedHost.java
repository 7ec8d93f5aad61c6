package dev.spoor.camel;

import dev.spoor.config.JobConfig;
import dev.spoor.model.RowCodec;
import org.apache.camel.CamelContext;
import org.apache.camel.StartupSummaryLevel;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.ModelCamelContext;

/**
 * A private context beside an application's. The application's error handlers, interceptors and
 * route policies thus never see a poll, and the templates leave no beans or routes in its context.
 */
final class EmbeddedHost implements CamelHost {
  private final CamelContext application;
  private final DefaultCamelContext context = new DefaultCamelContext(false);

  EmbeddedHost(CamelContext application) {
    this.application = application;
  }

  @Override
  public ModelCamelContext startContext() {
    context.disableJMX();
    context.getCamelContextExtension().setName(application.getName() + "-spoor");
    context.setApplicationContextClassLoader(EmbeddedHost.class.getClassLoader());
    context.setStartupSummaryLevel(StartupSummaryLevel.Off);
    context.getShutdownStrategy().setTimeout(5);
    context.start();
    return context;
  }

  @Override
  public CamelContext getUserContext() {
    return application;
  }

  /** The code of an application's routes has no version that spoor could read. */
  @Override
  public String computeStepsVersion(JobConfig job) {
    return RowCodec.hashText(job.steps());
  }

  @Override
  public void stopContext() {
    context.stop();
  }
}
