/** Internal: each function's one declaration, with its name, parameters, doc and example. */
package io.sparktensor.kernels.functions;
