// Swagger UI would otherwise send the API's address to an online validator.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#api", validatorUrl: null });
